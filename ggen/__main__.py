"""`python -m ggen`."""

from ggen.cli import main

main(prog_name="ggen")
