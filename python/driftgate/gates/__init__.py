"""Everything that can judge a change, behind one interface."""
