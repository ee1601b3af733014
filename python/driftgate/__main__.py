from driftgate.cli import main

main(prog_name="driftgate")
