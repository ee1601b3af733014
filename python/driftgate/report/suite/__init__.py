"""What is said about a suite."""
