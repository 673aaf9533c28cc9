"""The files of a run folder as typed records, each format with its chain of upgrades."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from agrl.config.plan import Plan
from agrl.config.settings import Record, Size
from agrl.envs.actions import Actions
from agrl.envs.observations import Layout
from agrl.formats import Document, damaged, reading, version_of
from agrl.runs import upgrades

_Record = TypeVar("_Record", bound=BaseModel)

Tally = Annotated[int, Field(ge=0, lt=2**63)]
# With a constraint, pydantic also refuses a lone surrogate, which cannot be printed.
Text = Annotated[str, Field(min_length=0)]


@dataclass(frozen=True)
class Format(Generic[_Record]):
    """`upgrades[i]` turns a document of version `i + 1` into one of the next."""

    record: type[_Record]
    upgrades: tuple[Callable[[Document], Document], ...] = ()

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1

    def dump(self, record: _Record) -> Document:
        return {"version": self.version, **record.model_dump()}

    def load(self, document: Any, path: Path | str) -> _Record:
        version = version_of(document, path, self.version)
        fields = {key: value for key, value in document.items() if key != "version"}
        with reading(path):
            for upgrade in self.upgrades[version - 1 :]:
                fields = upgrade(fields)
        try:
            return self.record.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise damaged(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None


class Interface(Record):
    """How an agent meets its environment."""

    layout: Layout
    actions: Actions


class Model(Record):
    interface: Interface
    agent: dict[str, Any]  # `Agent.state_dict`
    step: int | None  # None in version 1
    cpu_seconds: float


class CheckpointState(Record):
    interface: Interface | None  # None in version 1
    trainer: dict[str, Any]  # `Trainer.state_dict`
    segments: tuple[tuple[int, int, int | None], ...]  # first slot, last slot + 1, checksum
    metrics_size: int
    cpu_seconds: float


class Segment(Record):
    columns: dict[str, Any]  # `StepRing.export`


class _Unconverted(BaseModel):
    """Checks a document that is then used as it stands, so "1" must not pass for 1."""

    model_config = ConfigDict(extra="allow", strict=True, allow_inf_nan=False)


class MoveUse(_Unconverted):
    actions: list[int]
    name: Text
    chosen: Tally
    abandoned: Tally


class Result(_Unconverted):
    """What the readers of result.json rely on. docs/runs.md has all of its keys."""

    env: Text
    agent: Text
    preset: Text
    macros: Text
    variant: str  # it may hold a path, which need not be Unicode
    seed: NonNegativeInt
    steps: Size
    score: float
    scores: list[float]
    success_rate: float = 0.0  # absent where the environment does not tell
    max_frames: float | None
    attempted_move_length: float
    executed_move_length: float
    moves: list[MoveUse]


class Origin(Record):
    """The commit that a sweep ran a folder with."""

    commit: str
    finished: bool


CONFIG = Format(Plan, (upgrades.config_to_2, upgrades.config_to_3))
MODEL = Format(Model, (upgrades.model_to_2, upgrades.model_to_3))
CHECKPOINT = Format(CheckpointState, (upgrades.checkpoint_to_2, upgrades.checkpoint_to_3))
SEGMENT = Format(Segment, (upgrades.segment_to_2, upgrades.segment_to_3))
RESULT = Format(Result)
ORIGIN = Format(Origin)
