"""What follows from a corpus: its labels, its inputs and the baselines' predictions."""
