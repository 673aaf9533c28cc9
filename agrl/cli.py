"""The `agrl` command: finds the subcommand, and turns failures into short messages."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from agrl.errors import AgrlError, naming_the_extra

# Each is a function of a parser to fill and the arguments to parse. It is imported when chosen.
_COMMANDS = {
    "train": ("agrl.commands:train", "Train an agent and write a run folder."),
    "resume": ("agrl.commands:resume", "Go on with a run that was stopped."),
    "evaluate": ("agrl.commands:evaluate", "Score a trained agent, and film it."),
    "sweep": ("agrl.study.sweep.command:sweep", "Train a grid of runs, and keep a table of them."),
    "report": ("agrl.study.report.command:report", "Turn runs into tables, figures and a page."),
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="agrl", description="Reinforcement learning with macro-actions from action grammars."
    )
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, (_, summary) in _COMMANDS.items():
        subparsers.add_parser(name, help=summary)
    name = parser.parse_args(arguments[:1]).command
    target, summary = _COMMANDS[name]
    module, _, function = target.partition(":")
    # A script that shortened a flag would break when a later release adds a similar one.
    own_parser = argparse.ArgumentParser(f"agrl {name}", description=summary, allow_abbrev=False)
    try:
        with naming_the_extra():
            status = getattr(import_module(module), function)(own_parser, arguments[1:])
    except (AgrlError, OSError) as error:
        print(f"agrl {name}: {error}", file=sys.stderr)
        return 1
    except MemoryError as error:
        print(f"agrl {name}: out of memory; try a smaller replay_size. {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return int(status or 0)
