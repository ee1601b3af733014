"""What `explain`, `graph` and `test` say of the rules, with no change to check."""
