"""Timings beside the peers. Each `bench/measure_*.py` has `measure()`, which yields `Ratio` rows."""
