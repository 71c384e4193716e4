"""`python -m scenemime`, which is how `torchrun -m scenemime train ...` starts each rank."""

from scenemime.cli.main import main

main(prog_name="scenemime")
