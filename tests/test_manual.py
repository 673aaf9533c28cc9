"""The manual's examples run and print what it says, and its links lead somewhere.

A page's blocks run in order, in one scratch folder. The fence says how:

    python       It must not raise.
    pycon        It is a doctest.
    sh           Bash runs it, and every command must succeed.
    console      Each `$ ` command is run, and must print the lines under it, among others.
    sh no-run    It installs, starts a cluster, or takes long. Its `agrl` commands are checked
                 up to where their work would start, and only its `grammar` commands are run.

A file that a block reads without making it comes from `manual_inputs.py`.
"""

import doctest
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import tyro
from manual_inputs import REAL_DATA, provide_inputs

import agrl.cli
import grammar

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOT_CODE = {"", "json", "text", "toml"}


class Parsed(BaseException):
    """Stops a command once its flags have been read."""


def blocks(page):
    return re.findall(r"^```(.*?)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def reads_real_data(text):
    return any(name in text for name in REAL_DATA)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        env=os.environ | {"PATH": path, "COLUMNS": "100"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def run_console(text):
    before, *examples = re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)
    assert not before, "a console block begins with a command"
    for command, *shown in map(str.splitlines, examples):
        output = shell(command)
        printed = (line.split() for line in output.splitlines())
        for line in shown:  # each search goes on from the last, so the order counts
            assert line == "..." or line.split() in printed, f"{line}\nis not in\n{output}"


def check_without_running(text, capsys):
    for line in text.replace("\\\n", "").splitlines():
        provide_inputs(line)
        program, *arguments = shlex.split(line, comments=True) or [""]
        if program == "grammar":
            shell(line)
        elif Path(program).name == "agrl":
            check_agrl(arguments, capsys)


def check_agrl(arguments, capsys):
    if arguments[0] == "train":
        # Training resolves its plan, and only then refuses a folder that is in use.
        Path("in-use").touch()
        agrl.cli.main([*arguments, "--out", "in-use"])
        assert "in-use already exists" in capsys.readouterr().err, arguments
        return
    parse = tyro.cli

    def parse_and_stop(*args, **keywords):
        parse(*args, **keywords)
        raise Parsed

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tyro, "cli", parse_and_stop)
        with pytest.raises(Parsed):
            agrl.cli.main(arguments)


def run_block(fence, text, names, capsys):
    if fence != "sh no-run":
        provide_inputs(text)
    match fence:
        case "python":
            exec(text, names)
        case "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, "pycon", None, 0)
            report = []
            result = doctest.DocTestRunner(verbose=False).run(
                test, out=report.append, clear_globs=False
            )
            assert result.attempted, text
            assert not result.failed, "".join(report)
            names.update(test.globs)
        case "sh":
            shell(text)
        case "console":
            run_console(text)
        case "sh no-run":
            check_without_running(text, capsys)
        case _:
            pytest.fail(f"no test runs a block fenced as {fence!r}")


def examples():
    """A block that reads real data stands alone, so that its page is still run without the data."""
    for page in PAGES:
        code = [(fence, text) for fence, text in blocks(page) if fence not in NOT_CODE]
        if own := [block for block in code if not reads_real_data(block[1])]:
            yield pytest.param(own, id=page.name)
        for block in code:
            if reads_real_data(block[1]):
                yield pytest.param([block], id=f"{page.name}-real-data")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", list(examples()))
def test_examples(code, scratch, capsys):
    names = {}
    for fence, text in code:
        run_block(fence, text, names, capsys)


@pytest.mark.parametrize(
    ("fence", "text", "complaint"),
    [
        ("pycon", ">>> 1 + 1\n3\n", "Got"),
        ("sh", "false | cat\ntrue\n", "false"),
        ("console", "$ seq 2\n2\n1\n", "is not in"),
        ("sh no-run", "agrl train hanoi --set no_such_setting=1\n", "no_such_setting"),
        ("sh no-run", "../env/bin/agrl sweep \\\n    --no-such-flag\n", "^2$"),
        ("bash", "true\n", "no test runs"),
    ],
)
def test_a_wrong_example_is_caught(fence, text, complaint, scratch, capsys):
    with pytest.raises((AssertionError, SystemExit, pytest.fail.Exception), match=complaint):
        run_block(fence, text, {}, capsys)


def test_the_file_shown_is_the_one_that_is_saved(tmp_path):
    (shown,) = [text for fence, text in blocks(ROOT / "docs/file-format.md") if fence == "json"]
    grammar.induce("abcabcab").save(tmp_path / "abc.json")
    assert json.loads((tmp_path / "abc.json").read_text()) == json.loads(shown)


def test_the_generated_reference_is_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert path.read_text() == text, "run python docs/generate.py"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        if target.startswith("../agrl/"):  # a release is checked without its source tree
            linked = Path(agrl.__file__).parent / target.removeprefix("../agrl/")
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
