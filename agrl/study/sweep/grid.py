"""From a sweep file, in which a list is an axis, to the runs of its grid."""

import math
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from agrl.config.plan import Plan
from agrl.config.request import Config
from agrl.errors import InputError, suggestion
from agrl.runs.folder import RunFolder
from agrl.runs.planning import checksum_of, resolve
from agrl.study.identity import RunId
from grammar.reading.encoding import decode

VERSION = 1
KEYS = ("env", "agent", "preset", "macros", "steps", "seed", "device", "torso", "demos")
SETTING = "set."

# The values to try for each key. A key is one of KEYS, or SETTING and then a key of `--set`.
Axes = dict[str, list[Any]]

MAX_RUNS = 100_000

Point = dict[str, Any]  # one value from each axis


def read_sweep_file(path: Path) -> tuple[Axes, list[Axes]]:
    """The axes that all grids share, and each grid's own."""
    try:
        document = tomllib.loads(decode(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    try:
        version = document.pop("version", VERSION)
        if type(version) is not int or version != VERSION:
            raise InputError(
                f"its version is {version!r}, and this release reads {VERSION}; "
                "correct it, or upgrade action-grammar"
            )
        grids = document.pop("grid", [{}])
        if not (isinstance(grids, list) and grids and all(isinstance(g, dict) for g in grids)):
            raise InputError("start each grid with a line [[grid]], in double brackets")
        return _axes(document), [_axes(grid) for grid in grids]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _axes(table: dict[str, Any]) -> Axes:
    axes = {key: _as_axis(key, value) for key, value in _flatten(table).items()}
    if len(axes.get("device", ())) > 1:
        raise InputError("device does not tell runs apart, so it cannot be an axis; name one")
    if "torso" in axes:
        axes["torso"] = list(map(_torso, axes["torso"]))
    return axes


def _flatten(table: dict[str, Any]) -> dict[str, Any]:
    for key in table:
        if key not in (*KEYS, "set"):
            raise InputError(
                f"unknown key {key!r}.{suggestion(key, (*KEYS, 'grid'))} The keys are "
                f"{', '.join(KEYS)}; any other setting is written set.KEY = VALUE"
            )
    settings = table.get("set", {})
    if not isinstance(settings, dict):
        raise InputError("set must be a table; write each setting as set.KEY = VALUE")
    flat = {key: value for key, value in table.items() if key != "set"}
    for key, value in settings.items():
        if key == "env" and isinstance(value, dict):
            flat |= {f"{SETTING}env.{name}": argument for name, argument in value.items()}
        else:
            flat[SETTING + key] = value
    return flat


def _as_axis(key: str, value: Any) -> list[Any]:
    if value == []:
        raise InputError(f"{key} is an empty list, which leaves no run; give it a value")
    return value if isinstance(value, list) else [value]


def _torso(value: Any) -> str | dict[str, Any]:
    if isinstance(value, str):
        return value
    if not isinstance(value, dict) or {"env", "torso"} & value.keys():
        raise InputError(
            "torso must be a run folder, or a table without env or torso, such as "
            f'{{ macros = "none", seed = 0 }}, not {value!r}'
        )
    return _flatten(value)


@dataclass(frozen=True)
class Job:
    plan: Plan
    folder: Path
    donor: "Job | None" = None  # the run of this sweep whose torso it borrows

    @cached_property
    def id(self) -> RunId:
        return RunId.planned(self.plan)

    def is_planned_in(self, folder: Path) -> bool:
        """Whether the run there is this one in all but its device and the path to its torso."""
        return _what_it_trains(RunFolder(folder).read_plan()) == _what_it_trains(self.plan)


def expand(shared: Axes, grids: Sequence[Axes], flags: Axes, out: Path) -> list[Job]:
    """Each run once, after its donor. A grid's keys replace the shared ones, and flags both."""
    count = sum(math.prod(map(len, (shared | grid | flags).values())) for grid in grids)
    if count > MAX_RUNS:
        raise InputError(f"this grid has {count:,} runs, and a sweep takes at most {MAX_RUNS:,}")
    jobs: dict[RunId, Job] = {}
    for grid in grids:
        # Left out of a donor, so that the arms of an ablation borrow the same torso.
        own_settings = {key for key in grid if key.startswith(SETTING)} - flags.keys()
        for point in _points(shared | grid | flags):
            donor = None
            if isinstance(changes := point.get("torso"), dict):
                kept = {key: point[key] for key in point.keys() - own_settings - {"torso"}}
                donor = _job(kept | changes, out)
                jobs.setdefault(donor.id, donor)
            job = _job(point, out, donor)
            jobs.setdefault(job.id, job)
    return list(jobs.values())


def _points(axes: Axes) -> Iterator[Point]:
    if "env" not in axes:
        raise InputError("name the environments, with --env or with env = [...] in a sweep file")
    # The seed changes slowest, so that a grid cut short has some runs of every kind.
    keys = sorted(axes, key=lambda key: (key != "seed", key != "env"))
    for values in product(*(axes[key] for key in keys)):
        yield dict(zip(keys, values, strict=True))


def _job(point: Point, out: Path, donor: Job | None = None) -> Job:
    fields = {key: value for key, value in point.items() if not key.startswith(SETTING)}
    overrides = {key.removeprefix(SETTING): point[key] for key in point if key not in fields}
    if donor is not None:
        # The variant quotes this, and must be the same for every game and on every machine.
        fields["torso"] = donor.id.folder.name
    try:
        plan = resolve(Config(**fields, overrides=overrides))
        if donor is not None:
            plan = plan.model_copy(update={"torso": str(donor.folder.resolve())})
    except InputError as error:
        where = ", ".join(f"{key.removeprefix(SETTING)}={value}" for key, value in point.items())
        raise InputError(f"{error} (in the run with {where})") from None
    return _placed(Job(plan, out / RunId.of(plan.identity()).folder, donor))


def _placed(job: Job) -> Job:
    """A folder that holds another run, such as one of earlier settings, is left as it is."""
    aside = job.folder.with_name(f"{job.folder.name}-{job.id.preset_checksum}")
    with suppress(InputError):  # there is no run, or a damaged one, which will fail by name
        if aside.exists() or not job.is_planned_in(job.folder):
            return replace(job, folder=aside)
    return job


def _what_it_trains(plan: Plan) -> tuple[object, ...]:
    rest = plan.model_dump(exclude={"device", "torso", "variant", "settings"})
    return RunId.of(plan.identity()), checksum_of(plan.settings, plan.agent), rest
