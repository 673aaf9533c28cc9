"""Settings as users give them: by key alone, and often as text."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from agrl.config.settings import GROUP_OF, Settings
from agrl.errors import InputError, suggestion

# Keys of earlier releases, each with the value that now always holds.
RETIRED = {"mdl_fallback": True}


def check_overrides(given: Mapping[str, Any]) -> dict[str, Any]:
    """Give each value the type of its setting."""
    values = {key: from_text(value) for key, value in given.items()}
    for key in values.keys() & RETIRED.keys():
        if values.pop(key) != RETIRED[key]:
            raise InputError(f"{key} is no longer a setting, and is always {RETIRED[key]}")
    for key in values.keys() - GROUP_OF.keys():
        raise InputError(
            f"there is no setting {key!r}.{suggestion(str(key), GROUP_OF)} docs/settings.md "
            "lists them; an argument of the environment is written env.NAME=VALUE"
        )
    try:
        checked = Settings().changed(values).by_key()
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][1])
        wanted = (
            problem["msg"].partition(" should ")[2].partition(", unable")[0]
            or "be a smaller number"
        )
        raise InputError(f"{key} must {wanted}, not {given[key]!r}") from None
    return {key: checked[key] for key in values}


def check_together(settings: Settings) -> None:
    replay, abandon, sac = settings.replay, settings.abandon, settings.sac
    if replay.replay_size < replay.batch_size:
        raise InputError(f"replay_size must be at least batch_size ({replay.batch_size})")
    if abandon.abandon_warmup > abandon.abandon_window:
        raise InputError(
            f"abandon_warmup must not exceed abandon_window ({abandon.abandon_window})"
        )
    if sac.entropy_target is not None and sac.temperature == 0:
        raise InputError("a learned temperature must start above 0; or set entropy_target=None")


def from_text(value: Any) -> Any:
    """The number, list, truth value or None that a string spells. Anything else is unchanged."""
    if not isinstance(value, str):
        return value
    words = {"none": None, "null": None, "true": True, "false": False}
    if value.lower() in words:
        return words[value.lower()]
    for parse in (int, float, json.loads):
        try:
            return parse(value)
        except (ValueError, RecursionError):
            continue
    return value
