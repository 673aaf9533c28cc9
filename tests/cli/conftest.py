import io
import json
import sys
from functools import cache
from typing import NamedTuple

import pytest

import grammar
from grammar.cli import main, running

# Parsing flags takes longer than most commands, and gives a frozen value.
parse_once = cache(running._parse)


class Result(NamedTuple):
    status: int
    data: bytes
    errors: str

    @property
    def text(self):
        assert self.status == 0, self.errors
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def refusal(self):
        assert (self.status, self.data) == (1, b"")
        assert self.errors.startswith("grammar: ")
        return self.errors.splitlines()[-1]


@pytest.fixture
def run(tmp_path, monkeypatch, capsysbinary):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(running, "_parse", parse_once)

    def run_command(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main(tuple(map(str, arguments)))
        out, errors = capsysbinary.readouterr()
        return Result(status, out, errors.decode())

    return run_command


@pytest.fixture
def induce(run, tmp_path):
    """Induces from one file, and saves the grammar as g.json."""

    def induce_file(name, content, *flags):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return run("induce", name, *flags, "--json", "--output", "g.json")

    return induce_file


@pytest.fixture
def sequences(tmp_path, monkeypatch):
    """One file's sequences by name, as `grammar.read` gives them."""
    monkeypatch.chdir(tmp_path)

    def read_file(name, content, **flags):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        data = grammar.read(name, **flags)
        return dict(zip(data.names, data, strict=True))

    return read_file
