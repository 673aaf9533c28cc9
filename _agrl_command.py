"""The `agrl` script starts here, since importing `agrl` is slow enough to be interrupted."""


def main() -> int:
    try:
        from agrl import cli
    except KeyboardInterrupt:
        return 130
    return cli.main()
