from driftgate.program import run

run()
