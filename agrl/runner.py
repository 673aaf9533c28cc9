"""A run from start to result: training, with evaluations and checkpoints, in its folder."""

import errno
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agrl.agent import Agent
from agrl.config import Config
from agrl.envs.controls import Controls
from agrl.envs.observations import Encoder
from agrl.errors import RunError
from agrl.evaluation import evaluate
from agrl.macros.file import write_macro_file
from agrl.networks.device import pick_device, using_threads
from agrl.networks.torsos import BLOCK_PIXELS
from agrl.plan import Plan, resolve
from agrl.replay.buffer import Replay
from agrl.replay.memory import check_fits
from agrl.runs.checkpoint import Checkpoint
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import Metrics
from agrl.runs.model import borrow_torso, read_agent, write_agent
from agrl.runs.signals import Stopped, StopRequest, deferred_signals
from agrl.storage import write_json
from agrl.training import Trainer

log = logging.getLogger("agrl")

Result = dict[str, Any]
Progress = Callable[[int, int], None]  # called with the steps taken and the budget


def train(config: Config) -> Result:
    """Train an agent, write its run folder, and return the content of `result.json`.

    Ctrl-C and SIGTERM save the run for `agrl resume`, then raise `KeyboardInterrupt` or
    `SystemExit`. Messages go to the logger `agrl`.
    """
    return start(resolve(config), None if config.out is None else Path(config.out))


def start(plan: Plan, out: Path | None, progress: Progress | None = None) -> Result:
    if out is not None:
        RunFolder(out).check_unused()
    # The trainer comes first, so that bad input leaves no folder behind.
    with new_trainer(plan, plan.device) as trainer:
        folder = RunFolder.unused(plan) if out is None else RunFolder(out)
        with folder.locked():
            folder.check_unused()
            folder.write_plan(plan)
            return _Run(trainer, folder, progress).to_the_end()


def resume(path: Path, device: str | None = None, progress: Progress | None = None) -> Result:
    """Go on from the last checkpoint, or from the start if there is none."""
    folder = RunFolder(path)
    plan = folder.read_plan()
    checkpoint = Checkpoint(folder.checkpoint)
    with folder.locked():
        if folder.result.exists():
            result = folder.read_result()
            checkpoint.delete()
            log.info("%s has already finished.", path)
            return result
        with new_trainer(plan, device or plan.device, restoring=checkpoint.exists()) as trainer:
            if folder.model.exists():
                read_agent(folder).check_fits(trainer.game.env)
            return _Run(trainer, folder, progress).to_the_end()


@contextmanager
def new_trainer(plan: Plan, device: str, restoring: bool = False) -> Iterator[Trainer]:
    settings = plan.settings
    with using_threads(settings.threads), plan.make_env() as env:
        encoder = Encoder.of(env, BLOCK_PIXELS[settings.network])
        agent = Agent(plan, encoder, Controls.of(env), pick_device(device), plan.fixed_macros)
        check_fits(Replay.bytes_needed(encoder, settings, len(agent.action_set)))
        if plan.torso is not None and not restoring:
            borrow_torso(agent, RunFolder(Path(plan.torso)))
        yield Trainer(agent, env)


class _Run:
    def __init__(self, trainer: Trainer, folder: RunFolder, progress: Progress | None) -> None:
        self._trainer = trainer
        self._folder = folder
        self._progress = progress
        self._checkpoint = Checkpoint(folder.checkpoint)
        self._cpu_origin = time.process_time()

    def to_the_end(self) -> Result:
        folder, metrics_size = self._folder, 0
        if self._checkpoint.exists():
            notes = self._checkpoint.load(self._trainer)
            metrics_size = notes["metrics_size"]
            self._cpu_origin -= notes["cpu_seconds"]
        with (
            _explaining_a_full_disk(folder),
            deferred_signals() as stop,
            Metrics.open(folder, metrics_size) as metrics,
        ):
            log.info("Training in %s from step %d.", folder.path, self._trainer.step)
            self._write_macros()
            try:
                self._train(metrics, stop)
                return self._finish(metrics, stop)
            except Stopped:
                self._save(metrics)
                step = self._trainer.step
                log.warning("Saved at step %d. Go on with: agrl resume %s", step, folder.path)
                raise stop.as_exception() from None

    def _train(self, metrics: Metrics, stop: StopRequest) -> None:
        trainer, settings = self._trainer, self._trainer.settings
        while trainer.step < settings.steps:
            stop.check()
            # This comes before the step, so that an evaluation cut off by a signal is repeated.
            if trainer.step and settings.eval_every and trainer.step % settings.eval_every == 0:
                self._evaluate(settings.interim_eval_episodes, metrics, stop)
            for event in trainer.advance():
                metrics.write(event)
                if event["event"] == "round":
                    self._write_macros()
            # The last step too, so that a failure in the final evaluation loses no training.
            if trainer.step % settings.checkpoint_every == 0 or trainer.step == settings.steps:
                self._save(metrics)
            if self._progress is not None:
                self._progress(trainer.step, settings.steps)

    def _finish(self, metrics: Metrics, stop: StopRequest) -> Result:
        agent = self._trainer.agent
        scores = self._evaluate(agent.plan.settings.eval_episodes, metrics, stop)
        metrics.sync()
        write_agent(self._folder, agent)
        write_json(self._folder.result, agent.plan.identity() | self._cpu_seconds() | scores)
        self._checkpoint.delete()
        return self._folder.read_result()

    def _evaluate(self, episodes: int, metrics: Metrics, stop: StopRequest) -> dict[str, Any]:
        step = self._trainer.step
        scores = evaluate(self._trainer.agent, episodes, watch=lambda game, turn: stop.check())
        summary = {key: value for key, value in scores.items() if key != "moves"}
        metrics.write({"event": "evaluation", "step": step, **summary})
        log.info("Step %d: a mean score of %g over %d games.", step, scores["score"], episodes)
        return scores

    def _save(self, metrics: Metrics) -> None:
        self._checkpoint.save(self._trainer, {"metrics_size": metrics.sync()} | self._cpu_seconds())
        write_agent(self._folder, self._trainer.agent)

    def _write_macros(self) -> None:
        agent = self._trainer.agent
        write_macro_file(
            self._folder.macros, agent.plan.env, agent.controls, agent.action_set.macros
        )

    def _cpu_seconds(self) -> dict[str, float]:
        return {"cpu_seconds": round(time.process_time() - self._cpu_origin, 2)}


@contextmanager
def _explaining_a_full_disk(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise RunError(
            f"cannot write to {folder.path}: {error.strerror}. The last checkpoint is whole; "
            f"make room, then go on with: agrl resume {folder.path}"
        ) from error
