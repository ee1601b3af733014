"""What a study can show and will cost, before any call."""
