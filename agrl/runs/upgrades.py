"""From each version of a stored format to the next, so that an old run plays as it always did."""

import math
from typing import Any

from agrl.config.settings import GROUP_OF
from agrl.envs.spaces import Description, image_axes, leaves
from agrl.formats import Document

# For each setting that version 1 or 2 lacked, the value that those runs had in effect.
_ADDED_SETTINGS = {
    "action_masks": False,
    "max_pool": True,
    "priority_exponent": 0.0,
    "return_floor": False,
    "weight_decay": 0.0,
    "transfer_optimiser": True,
    "learned_actor": True,
    "entropy_of": "moves",
    "widen_holds": False,
    "abandon_share": 1.0,
    "choose_macros": True,
    "cut_returns": False,
    "scale_rewards": False,
    "imitation_share": 0.0,
    "novelty_bonus": 0.0,
    "entropy_reward": True,
    "epsilon_of": "moves",
    "repeat_penalty": 0.0,
    "mine": "greedy",
    "context_length": 0,
    "abandon_limit": None,
    "eval_batch": 1,
}
# Neither has any part in how a trained agent acts.
_REMOVED_SETTINGS = ("mdl_fallback", "epsilon_decay_rewards")


def config_to_2(old: Document) -> Document:
    """Settings are in groups, which the next upgrade sorts them into."""
    return old | {"settings": {"all": old["settings"]}, "torso_function": None, "init": None}


def model_to_2(old: Document) -> Document:
    controls = old["controls"]
    actions = {
        "names": controls["buttons"],
        "first": controls["first_action"],
        # Version 1 wrote 1 where the environment stated none.
        "frame_skip": controls["frame_skip"] if controls["frame_skip"] != 1 else None,
    }
    return {
        "interface": {"layout": _layout_of_version_1(**old["encoder"]), "actions": actions},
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
        "exploration": {"random_until": trainer["random_until"], "moves": []},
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


def interface_of_checkpoint_1(fresh: Document) -> Document:
    """It recorded none. `fresh` is what a new agent would get in the same environment."""
    layout = _layout_of_version_1(*(fresh["layout"][key] for key in ("space", "stacked", "crop")))
    return fresh | {"layout": _layout_to_3(layout)}


def step_of_model_1(events: list[Document]) -> int:
    """It recorded none, so the run's metrics must tell."""
    return int(max((event["step"] for event in events), default=0))


def _layout_of_version_1(space: Description, stacked: bool, crop: int | None) -> dict[str, Any]:
    """It knew no categories, and took the shorter of an image's outer axes for its channels."""
    axes = None if stacked else _image_axes_before_3(space)
    if axes is not None and len(axes) == 3:
        axes = (1, 2, 0) if space["shape"][0] < space["shape"][2] else (0, 1, 2)
    dtype = "uint8" if space.get("dtype") == "uint8" else "float32"
    return {"space": space, "dtype": dtype, "axes": axes, "stacked": stacked, "crop": crop}


def _agent_to_2(old: Document) -> Document:
    return old | {"observation_statistics": []}


def config_to_3(old: Document) -> Document:
    values = _ADDED_SETTINGS | {
        k: v for group in old["settings"].values() for k, v in group.items()
    }
    if values["balanced_replay"]:  # it switched priorities off
        values["priority_exponent"] = 0.0
    groups: dict[str, Document] = {}
    for key in values.keys() - set(_REMOVED_SETTINGS):
        groups.setdefault(GROUP_OF[key], {})[key] = values[key]
    return {"demos": [], "preset_checksum": ""} | old | {"settings": groups}


def model_to_3(old: Document) -> Document:
    return old | {
        "interface": _interface_to_3(old["interface"]),
        "agent": _agent_to_3(old["agent"]),
    }


def checkpoint_to_3(old: Document) -> Document:
    trainer = dict(old["trainer"])
    learning = trainer.pop("learning")
    rng = learning["optimiser"]["rng"]
    trainer |= {
        "optimiser": learning["optimiser"] | {"rng": {} if rng is None else {"cpu": rng}},
        "replay": learning["replay"]
        | {"reward_size": {"sums": [0, 0, 0.0]}, "successes": {"count": 0, "latest": []}}
        | {"best_return": math.inf},
        "updates": learning["metrics"],
        "agent": _agent_to_3(trainer["agent"]),
        "policy": trainer["policy"]
        | {"is_random": False, "tries": {"latest": [], "states": [], "tries": [], "here": None}},
        "examples": [],
    }
    interface = old["interface"] and _interface_to_3(old["interface"])
    return old | {"interface": interface, "trainer": trainer}


def segment_to_3(old: Document) -> Document:
    return old | {"columns": old["columns"] | {"is_random": False}}


def _layout_to_3(old: Document) -> Document:
    """It listed the grids of categories, and left all else to the reader's rules of the time."""
    layout = dict(old)
    categories = {int(index): counts for index, counts in layout.pop("categories", {}).items()}
    parts = enumerate(leaf for _, leaf in leaves(old["space"]))
    return layout | {"readings": [_reading(leaf, categories.get(index)) for index, leaf in parts]}


def _agent_to_3(old: Document) -> Document:
    ship = old["abandon_ship"]
    return old | {"abandon_ship": ship and ship | {"value_size": 0.0}, "chance": [0, 0]}


def _interface_to_3(old: Document) -> Document:
    return old | {"layout": _layout_to_3(old["layout"])}


def _reading(leaf: Description, counts: list[int] | None) -> Document:
    if leaf["kind"] != "box":
        return {"kind": "words" if leaf["kind"] == "mission" else "one_hot"}
    is_image = _image_axes_before_3(leaf) is not None
    if counts is None:
        is_scaled = leaf["dtype"] == "uint8" or (is_image and leaf["high"] == 255)
        return {"kind": "numbers", "scale": 1 / max(leaf["high"], 1) if is_scaled else 1.0}
    if is_image or math.prod(leaf["shape"]) > 1_024:
        return {"kind": "numbers", "scale": 0.25}
    return {"kind": "one_hot", "counts": counts} if counts else {"kind": "small_bytes"}


def _image_axes_before_3(space: Description) -> tuple[int, ...] | None:
    """Frames could not be stacked last."""
    match shape := space.get("shape", ()):
        case (_, second, _, last):
            axes = (2, 3, 0, 1) if second < last else (1, 2, 0, 3)
            return axes if min(shape[axes[0]], shape[axes[1]]) >= 16 else None
    return image_axes(space)
