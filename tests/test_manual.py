"""The manual's examples run and print what it says, and its links lead somewhere."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from shared_data import shared_file

from grammar.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("pycon")
def test_transcripts(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\n".join(blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    result = doctest.DocTestRunner(verbose=False).run(test)
    assert result.attempted
    assert not result.failed


@pages_with("python")
def test_programs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readmes_first_screen_is_what_the_command_prints(capsys, monkeypatch):
    (block,) = blocks(ROOT / "README.md", "console")
    command, *shown = block.splitlines()
    _, _, *arguments = shlex.split(command)
    arguments[1] = str(shared_file("process-log/sepsis_events.csv"))
    monkeypatch.setenv("COLUMNS", "100")
    assert main(arguments) == 0
    assert set(shown) - {"..."} <= set(capsys.readouterr().out.splitlines())
