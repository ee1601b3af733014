"""Import scanners, resolvers and rule evaluation."""
