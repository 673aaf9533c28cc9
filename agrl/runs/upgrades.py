"""From each version of a stored format to the next, so that an old run plays as it always did."""

import logging
from typing import Any

from agrl.config.overrides import RETIRED
from agrl.config.settings import GROUP_OF
from agrl.envs.spaces import Description, image_axes
from agrl.formats import Document

log = logging.getLogger("agrl")


def config_to_2(old: Document) -> Document:
    """Settings are in groups. Version 1 ignored masks, and its networks learned to do without."""
    groups: dict[str, Document] = {"run": {"action_masks": False}}
    for key, value in old["settings"].items():
        if key in GROUP_OF:
            groups.setdefault(GROUP_OF[key], {})[key] = value
        # Without mdl, mdl_fallback had no effect.
        elif RETIRED.get(key) != value and (key != "mdl_fallback" or old["settings"]["mdl"]):
            log.warning("This run has %s=%s, which is no longer a setting.", key, value)
    return old | {"settings": groups, "torso_function": None, "init": None}


def model_to_2(old: Document) -> Document:
    controls = old["controls"]
    actions = {
        "names": controls["buttons"],
        "first": controls["first_action"],
        # Version 1 wrote 1 where the environment stated none.
        "frame_skip": controls["frame_skip"] if controls["frame_skip"] != 1 else None,
    }
    return {
        "interface": {"layout": layout_of_version_1(**old["encoder"]), "actions": actions},
        "agent": _agent_to_2(old["agent"]),
        "step": None,
        "cpu_seconds": 0.0,
    }


def checkpoint_to_2(old: Document) -> Document:
    trainer, rounds, game = old["trainer"], old["trainer"]["rounds"], old["trainer"]["game"]
    next_round, last_round, last_greedy = rounds["steps"]
    parts = {
        "step": trainer["step"],
        "agent": _agent_to_2(trainer["agent"]),
        "learning": {
            "optimiser": trainer["optimiser"] | {"rng": None},
            "replay": trainer["replay"] | {"has_masks": False},
            "metrics": trainer["figures"],
        },
        "policy": trainer["player"],
        "exploration": {"random_until": trainer["random_until"], "moves": [], "rewards": 0},
        "rounds": {"held": rounds["held"], "next_round": next_round, "last_round": last_round},
        "greedy_episodes": {
            "last_ended": last_greedy,
            "finished": rounds["episodes"],
            "running": rounds["recording"],
        },
        "episode": game | {"history": game["tape"], "normalisers": []},
    }
    segments = [(start, stop, None) for start, stop in old["segments"]]
    return {"interface": None, "trainer": parts, "segments": segments, **old["notes"]}


def segment_to_2(old: Document) -> Document:
    return {"columns": old["columns"] | {"forbidden": False}}


def layout_of_version_1(space: Description, stacked: bool, crop: int | None) -> dict[str, Any]:
    """It knew no categories, and took the shorter of an image's outer axes for its channels."""
    axes = None if stacked else image_axes(space)
    if axes is not None and len(axes) == 3:
        axes = (1, 2, 0) if space["shape"][0] < space["shape"][2] else (0, 1, 2)
    dtype = "uint8" if space.get("dtype") == "uint8" else "float32"
    return {"space": space, "dtype": dtype, "axes": axes, "stacked": stacked, "crop": crop}


def _agent_to_2(old: Document) -> Document:
    return old | {"observation_statistics": []}
