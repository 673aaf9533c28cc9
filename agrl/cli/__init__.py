"""The `agrl` command: picks the subcommand, and turns failures into short messages.

A subcommand's fields are its flags, and their docstrings its help. It imports torch only when it
runs, so that help and mistakes are answered at once.
"""

import sys
import traceback
from collections.abc import Sequence

from agrl.errors import AgrlError, came_from_environment, is_out_of_memory, naming_the_extra


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = " ".join(["agrl", *arguments[:1]])
    try:
        with naming_the_extra():
            _run(arguments)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if came_from_environment(error):
            traceback.print_exception(error)
        elif isinstance(error, AgrlError | OSError):
            print(f"{name}: {error}", file=sys.stderr)
        elif is_out_of_memory(error):
            advice = "free some, or try a smaller replay_size or batch_size, or another --device"
            print(f"{name}: out of memory; {advice}. {error}", file=sys.stderr)
        else:
            raise
        return 1
    return 0


def _run(arguments: list[str]) -> None:
    import tyro

    from agrl.cli.discover import Discover
    from agrl.cli.studies import Report, Sweep
    from agrl.cli.training import Evaluate, Resume, Train

    command: Train | Resume | Evaluate | Discover | Sweep | Report = tyro.cli(
        Train | Resume | Evaluate | Discover | Sweep | Report,
        args=arguments,
        prog="agrl",
        description="Reinforcement learning with macro-actions from action grammars.",
        config=(tyro.conf.DisallowNone,),
    )
    command.run()
