"""Writes the generated part of settings.md and commands.md: python docs/generate.py"""

import ast
import inspect
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import tyro

from agrl.cli.discover import Discover
from agrl.cli.studies import Report, Sweep
from agrl.cli.training import Evaluate, Resume, Train
from agrl.config import settings
from agrl.config.presets import AGENTS, SCHEDULES, preset_settings
from grammar.cli.commands import Encode, Expand, Induce, Score, Show

MARK = "<!-- docs/generate.py writes all that follows. -->"

_USUAL = (
    "steps gamma learning_rate batch_size hidden_units replay_size warmup_steps update_every "
    "epsilon_final epsilon_decay_steps rounds first_round max_macros max_macro_length "
    "choose_macros abandon_z eval_episodes eval_every threads frame_skip"
)
_COLUMNS = {
    "`fast`": ("fast", "other"),
    "`fast`, Atari": ("fast", "atari"),
    "`sparse`": ("sparse", "other"),
    "`paper`, Atari": ("paper", "atari"),
}
_TITLES = {"sac": "SAC", "abandon": "Abandon Ship"}
_COMMANDS = {
    "grammar": ((Induce, Show, Expand, Encode, Score), [tyro.conf.FlagCreatePairsOff]),
    "agrl": ((Train, Resume, Evaluate, Discover, Sweep, Report), [tyro.conf.DisallowNone]),
}


def pages() -> dict[Path, str]:
    """Each as it should be."""
    generated = {"settings.md": _settings(), "commands.md": _commands()}
    paths = {Path(__file__).with_name(name): lines for name, lines in generated.items()}
    return {
        path: "\n".join([path.read_text("utf-8").partition(MARK)[0] + MARK, *lines, ""])
        for path, lines in paths.items()
    }


def _settings() -> Iterator[str]:
    yield from _table("The usual ones", usual := _USUAL.split())
    for group in settings.Settings.model_fields:
        keys = [key for key, own in settings.GROUP_OF.items() if own == group and key not in usual]
        yield from _table(_TITLES.get(group, group.capitalize()), keys)


def _table(title: str, keys: Iterable[str]) -> Iterator[str]:
    yield f"\n## {title}\n\n| Key | {' | '.join(_COLUMNS)} | Meaning |"
    yield "|---" * (len(_COLUMNS) + 2) + "|"
    meanings = _meanings()
    for key in keys:
        first, *others = (_values(key, *column) for column in _COLUMNS.values())
        cells = [first, *("" if cell == first else cell for cell in others)]
        yield f"| `{key}`{' †' * (key in SCHEDULES)} | {' | '.join(cells)} | {meanings[key]} |"


def _values(key: str, preset: str, family: str) -> str:
    agents = ["sac"] if settings.GROUP_OF[key] == "sac" else AGENTS
    values = (preset_settings(preset, agent, family).by_key()[key] for agent in agents)
    return " / ".join(dict.fromkeys(map(_as_text, values)))


def _as_text(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            return f"{value:,.10g}"
        case tuple():
            return ",".join(map(str, value))
    return str(value)


def _meanings() -> dict[str, str]:
    """The docstring under each field."""
    classes = ast.parse(inspect.getsource(settings)).body
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(text.value).split())
        for each in classes
        for field, text in pairwise(getattr(each, "body", []))
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def _commands() -> Iterator[str]:
    for program, (commands, markers) in _COMMANDS.items():
        for command in commands:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                parser = tyro.extras.get_parser(command, add_help=False, config=markers)
            yield f"\n## `{program} {command.__name__.lower()}`\n\n{inspect.getdoc(command)}\n"
            yield "| Argument | Meaning |\n|---|---|"
            for action in parser._actions:
                name = " ".join(filter(None, [", ".join(action.option_strings), action.metavar]))
                meaning = " ".join(str(action.help).replace("(required)", "").split())
                yield "| `{}` | {} |".format(name.replace("|", "\\|"), meaning)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
