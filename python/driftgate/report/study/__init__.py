"""What is said about a study: its plan, its results and its tuning."""
