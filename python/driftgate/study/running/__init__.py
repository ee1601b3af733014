"""The calls of a study, and what comes before and may stop them."""
