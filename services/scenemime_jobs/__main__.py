"""The `scenemime` command in this very interpreter, for `up` to start it wherever its script lies."""

from scenemime.cli.main import main

main(prog_name="scenemime")
