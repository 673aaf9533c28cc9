"""Minari datasets: opening one, and what its actions meant where they were played."""

import math
from pathlib import Path
from typing import Any

from gymnasium.spaces import Discrete, MultiDiscrete

from agrl.envs.making import ATARI_ENTRY_POINT
from agrl.errors import InputError, MissingExtraError
from agrl.formats import parse_json

# Each wrapper that repeats actions, with the argument that says how often.
_REPEATERS = {"AtariPreprocessing": "frame_skip", "MaxAndSkipObservation": "skip"}


def open_dataset(folder: Path) -> Any:
    metadata = parse_json((folder / "metadata.json").read_bytes(), folder / "metadata.json")
    # Minari would find them by making the environment, which can be any function.
    if not (isinstance(metadata, dict) and {"action_space", "observation_space"} <= set(metadata)):
        raise InputError(
            f"{folder} does not state its spaces, so Minari would run the code that it names. "
            "If you trust it, open it with minari.MinariDataset and pass that"
        )
    try:
        from minari import MinariDataset

        return MinariDataset(folder)
    except ImportError as error:
        extra = "arrow" if metadata.get("data_format") in ("arrow", "parquet") else "hdf5"
        raise MissingExtraError(
            f"reading {folder} needs pip install 'minari[{extra}]' ({error})"
        ) from error
    except (AssertionError, LookupError, OSError, TypeError, ValueError) as error:
        raise InputError(f"Minari cannot read {folder}: {type(error).__name__}: {error}") from error


def controls_of(dataset: Any) -> tuple[int | None, list[str] | None]:
    """The frame skip and the buttons' names, which only an Atari game has."""
    space = getattr(dataset, "action_space", None)
    if space is not None and not isinstance(space, Discrete | MultiDiscrete):
        raise InputError(
            f"the dataset has the action space {space}, and macros need a Discrete or "
            "MultiDiscrete one; put the actions in bins, and pass lists of those"
        )
    spec = getattr(dataset, "env_spec", None)
    if spec is None or spec.entry_point != ATARI_ENTRY_POINT:
        return None, None
    skips = [spec.kwargs.get("frameskip", 4)]
    for wrapper in spec.additional_wrappers:
        if wrapper.name in _REPEATERS:
            skips.append((wrapper.kwargs or {}).get(_REPEATERS[wrapper.name], 4))
    if not all(type(skip) is int and skip > 0 for skip in skips):
        raise InputError(
            f"the dataset's frame skip is {skips[0]}, and not one number, so its actions have no "
            "fixed length; to use them as they are, pass a list of each episode's actions"
        )
    return math.prod(skips), _buttons(spec.kwargs, space)


def _buttons(arguments: dict[str, Any], space: Any) -> list[str] | None:
    from agrl.envs.atari import buttons_of

    names = buttons_of(str(arguments.get("game")), bool(arguments.get("full_action_space")))
    # With another count, a wrapper has changed the actions.
    return names if len(names) == getattr(space, "n", None) else None
