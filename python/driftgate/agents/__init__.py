"""The gate as a hook of coding agents. `protocols` has a row for each agent."""
