"""The `uhddip` command."""

from collections.abc import Sequence

from . import convert, evaluate, pack, publish, restore, synth
from .running import Parser, run_command

COMMANDS = {"restore": restore, "synth": synth, "pack": pack, "eval": evaluate, "convert": convert, "publish": publish}


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="uhddip", description="Remove snow, rain, haze and darkness from large photos.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    arguments = parser.parse_args(argv)
    return run_command(lambda: COMMANDS[arguments.command].run(arguments))
