"""The `grammar` command."""

from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    try:
        from grammar.cli.running import run  # imports are slow enough to be interrupted

        return run(argv)
    except KeyboardInterrupt:
        return 130
