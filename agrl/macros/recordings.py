"""Recorded actions: from lists, files, run folders and Minari datasets."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import grammar
from agrl.envs.actions import Actions, as_action
from agrl.errors import InputError
from agrl.formats import parse_json, version_of, write_rows
from agrl.macros.file import check_header, naming
from grammar.reading import arrays
from grammar.reading.decoding import decode
from grammar.reading.files import File

VERSION = 1
IN_A_RUN = "rounds/{}/episodes.json"
SUCCESSES = "successes.json"
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".feather", ".xlsx", ".xls", ".ods")
_EXAMPLE = '[[0, 1, 1], [2, 0]], or {"frame_skip": 1, "episodes": [[0, 1, 1], [2, 0]]}'


class Recording(NamedTuple):
    """The actions of each episode, and what is known about them."""

    episodes: Sequence[Any]
    returns: Sequence[float] | None = None
    frame_skip: int | None = None
    buttons: Sequence[str] | None = None
    first_action: int = 0  # the value of the first button

    def write(self, path: Path) -> None:
        header = {"version": VERSION, **self._asdict()}
        write_rows(path, header, "episodes", header.pop("episodes"))

    def by_value(self) -> "Recording":
        """With the buttons' values in place of their names, where the recording lists them."""
        if not self.buttons:
            return self
        actions = Actions(tuple(self.buttons), self.first_action)
        return self._replace(episodes=values_in(actions, self.episodes))

    def name(self, action: Any) -> str:
        position = action - self.first_action if isinstance(action, int) else -1
        buttons = self.buttons or ()
        return buttons[position] if 0 <= position < len(buttons) else str(action)


def read_recording(source: Any, successes_first: bool = False) -> Recording:
    """Of a run, its rounds' episodes or else its successes; or the other way round."""
    if isinstance(source, str | os.PathLike):
        return _from_path(Path(source), successes_first)
    if hasattr(source, "iterate_episodes"):
        return _from_minari(source)
    misleads = isinstance(source, bytes | Mapping | Set) or hasattr(source, "columns")
    if misleads or not isinstance(source, Iterable):
        raise InputError(
            "episodes must be a list with a sequence of actions for each episode, a path, or a "
            f"Minari dataset, not a {type(source).__name__}"
        )
    return _from_episodes(source)


def joined(recordings: Sequence[Recording]) -> Recording:
    """One recording of all their episodes, if their actions mean the same."""
    stated: dict[str, Any] = {}
    for key in ("frame_skip", "buttons", "first_action"):
        values = [value for each in recordings if (value := getattr(each, key))]
        if others := [value for value in values if value != values[0]]:
            raise InputError(
                f"some episodes have the {key} {values[0]} and others {others[0]}; use them apart"
            )
        stated |= {key: values[0]} if values else {}
    episodes = [episode for each in recordings for episode in each.episodes]
    returns = [value for each in recordings for value in each.returns or ()]
    return Recording(episodes, returns if len(returns) == len(episodes) else None, **stated)


def as_actions(episodes: Iterable[Any]) -> list[list[Any]]:
    """Each step as a value, a name, or a tuple of MultiDiscrete choices."""
    checked: list[list[Any]] = []
    for number, episode in enumerate(episodes, 1):
        if isinstance(episode, str | Mapping | Set) or not isinstance(episode, Iterable):
            raise InputError(f"episode {number} is {episode!r:.60}, and must be a list of actions")
        checked.append([])
        for step, item in enumerate(episode, 1):
            try:
                checked[-1].append(as_action(item))
            except TypeError:
                raise InputError(
                    f"episode {number}, step {step}: {item!r:.60} is not an action; "
                    "write a whole number or a button's name"
                ) from None
    return checked


def values_in(actions: Actions, episodes: Iterable[Any]) -> list[list[int]]:
    """Each step as the value of one of these actions."""
    by_value: list[list[int]] = []
    value_of = cache(actions.value_of)
    for number, episode in enumerate(as_actions(episodes), 1):
        by_value.append([])
        for step, action in enumerate(episode, 1):
            try:
                by_value[-1].append(value_of(action))
            except InputError as error:
                raise InputError(f"episode {number}, step {step}: {error}") from None
    return by_value


def _from_episodes(source: Iterable[Any]) -> Recording:
    episodes, returns = [], []
    for episode in source:
        if isinstance(episode, Number):
            raise InputError("episodes holds actions, not episodes; pass one episode as [actions]")
        actions = getattr(episode, "actions", episode)
        if isinstance(actions, np.ndarray) and actions.ndim > 1 and actions.dtype.kind in "iu":
            actions = list(map(as_action, actions))
        episodes.append(actions)
        if hasattr(episode, "rewards"):
            returns.append(float(np.sum(episode.rewards)))
    return Recording(episodes, returns if len(returns) == len(episodes) else None)


def _from_minari(dataset: Any) -> Recording:
    from agrl.macros.minari import controls_of

    frame_skip, buttons = controls_of(dataset)
    episodes = _from_episodes(dataset.iterate_episodes())
    return episodes._replace(frame_skip=frame_skip, buttons=buttons)


def _from_path(path: Path, successes_first: bool) -> Recording:
    if not path.exists():
        raise InputError(
            f"there is no {path}; name a file with a list of episodes, a run folder, "
            "or the folder of a Minari dataset"
        )
    if not path.is_dir():
        return _from_file(path)
    for data in (path, path / "data"):
        if (data / "metadata.json").is_file():
            from agrl.macros.minari import open_dataset

            return _from_minari(open_dataset(data))
    rounds = sorted(path.glob(IN_A_RUN.format("*")), key=lambda file: file.parent.name.zfill(10))
    successes = list(path.glob(SUCCESSES))
    if files := (successes or rounds) if successes_first else (rounds or successes):
        return joined(list(map(_from_file, files)))
    if (path / "config.json").is_file():
        raise InputError(f"the run {path} had no success and mined no episode; train it for longer")
    raise InputError(f"{path} is neither a Minari dataset nor a run")


def _from_file(path: Path) -> Recording:
    try:
        document = _document(path)
    except (
        ValueError
    ) as error:  # `agrl` has none of the reader's options, so its advice may not fit
        advice = r"(,? or |; )[^;,]*(--|`)(tokens|encoding)\b.*"
        raise InputError(re.sub(advice, "", str(error))) from None
    if isinstance(document, dict) and "version" in document:
        version_of(document, path, VERSION)
    with naming(path):
        return _from_document(document)


def _document(path: Path) -> Any:
    """What the file would be as JSON."""
    file = File(str(path.absolute() if str(path) == "-" else path))
    if file.suffix in _TABLE_SUFFIXES:
        episodes = grammar.read(file.name, column="action", by="episode")
        return [list(map(_from_cell, episode)) for episode in episodes]
    if file.head.startswith(arrays.MAGIC):
        return [episode.tolist() for episode in grammar.read(file.name)]
    with file.named_in_errors():
        text = decode(file, "")
    if file.suffix not in (".jsonl", ".ndjson"):
        return parse_json(text, path)
    lines = enumerate(text.split("\n"), 1)
    return [parse_json(line, f"{path}, line {n},") for n, line in lines if line.strip()]


def _from_cell(cell: Any) -> Any:
    """A table's cells are text, and a button's name is no number."""
    number = isinstance(cell, str) and re.fullmatch(r"(-?\d{1,18})(?:[.,]0*)?", cell)
    return int(number[1]) if number else cell


def _from_document(document: Any) -> Recording:
    if isinstance(document, list):
        document = {"episodes": document}
    elif isinstance(document, dict) and "actions" in document:  # one episode, with notes of its own
        document = {"episodes": [document], "frame_skip": document.get("frame_skip")}
    if not isinstance(document, dict) or not isinstance(document.get("episodes"), list):
        raise InputError(f"there is no list of episodes; the file should look like {_EXAMPLE}")
    check_header(document, ("version", "env", *Recording._fields))
    episodes = as_actions(_tidied(document["episodes"]))
    returns, first = document.get("returns"), document.get("first_action", 0)
    if returns is not None and not (_are_numbers(returns) and len(returns) == len(episodes)):
        raise InputError("returns must be a list with a number for each episode")
    if type(first) is not int:
        raise InputError(f"first_action must be a whole number, not {first!r}")
    frame_skip = document.get("frame_skip") and int(document["frame_skip"])
    return Recording(episodes, returns, frame_skip, document.get("buttons"), first).by_value()


def _are_numbers(values: Any) -> bool:
    return isinstance(values, list) and all(
        type(value) in (int, float) and abs(value) <= sys.float_info.max for value in values
    )


def _tidied(episodes: list[Any]) -> Iterator[Any]:
    """As people write them: 1.0 is 1, and a name keeps its first spelling in any letter case."""
    spellings: dict[str, str] = {}

    def tidy(item: Any) -> Any:
        if isinstance(item, str):
            return spellings.setdefault(item.strip().upper(), item.strip())
        return int(item) if isinstance(item, float) and item.is_integer() else item

    for episode in episodes:
        actions = episode.get("actions", episode) if isinstance(episode, dict) else episode
        yield list(map(tidy, actions)) if isinstance(actions, list) else actions
