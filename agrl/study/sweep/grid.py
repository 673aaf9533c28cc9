"""From axes to a list of runs."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from agrl.config import Config
from agrl.config.plan import Plan
from agrl.errors import InputError
from agrl.planning import checksum_of, resolve
from agrl.runs.folder import RunFolder
from agrl.study.identity import RunId
from agrl.study.sweep.file import SETTING, Axes

MAX_RUNS = 100_000

Point = dict[str, Any]  # one value from each axis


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
        return _recipe(RunFolder(folder).read_plan()) == _recipe(self.plan)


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


def _recipe(plan: Plan) -> tuple[object, ...]:
    rest = plan.model_dump(exclude={"device", "torso", "variant", "settings"})
    return RunId.of(plan.identity()), checksum_of(plan.settings, plan.agent), rest
