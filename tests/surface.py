"""Reads the arguments and flags that users can rely on."""

import inspect
import re
from contextlib import suppress


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def flags_of(main, command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")  # so that no flag is broken at a hyphen
    with suppress(SystemExit):
        main([command, "--help"])
    return set(re.findall("--([a-z][a-z-]*)", capsys.readouterr().out))
