"""A run from its start or its checkpoint to its result, in its folder."""

import copy
import errno
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from agrl.agent.evaluation import Progress
from agrl.agent.trainer import Trainer
from agrl.envs.inspection import Env, actions_of
from agrl.envs.normalisers import observation_statistics
from agrl.errors import InputError, RunError
from agrl.formats import Document, reading
from agrl.runs import findings, upgrades
from agrl.runs.assembly import Assembly, first_agent
from agrl.runs.checkpoint import Checkpoint
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import (
    VERSION,
    Event,
    Metrics,
    describe_score,
    read_metrics,
    size_before_evaluation,
    success_rates,
)
from agrl.runs.records import CheckpointState, Interface, Model
from agrl.runs.reopening import Given, reopen
from agrl.runs.signals import Stopped, StopRequest, deferred_signals

log = logging.getLogger("agrl")

_NO_SUCCESS = (
    "No training episode was a success, so there was nothing to imitate or mine. One is if its "
    'info["is_success"] is true, or else if it terminates with its only positive reward.'
)


class Listeners(NamedTuple):
    callback: Callable[[Event], object] | None = None
    progress: Progress | None = None


def start_run(assembly: Assembly, out: Path | None, listeners: Listeners) -> Document:
    if out is not None:
        RunFolder(out).check_unused()
    # The parts are built first, so that bad input leaves no folder behind.
    with assembly.open_env() as env:
        assembly.check_makes_new_environments(env)
        trainer = assembly.trainer(first_agent(assembly, env), env)
        folder = RunFolder.unused(assembly.plan) if out is None else RunFolder(out)
        with folder.locked():
            folder.check_unused()
            folder.write_plan(assembly.plan)
            return Runner(assembly, trainer, folder, listeners).run()


def resume_run(folder: RunFolder, given: Given, listeners: Listeners) -> Document:
    """From the last checkpoint. With none, from the start, unless that would replace a model."""
    folder.read_plan()  # before the lock, which would leave a file in any other folder
    checkpoint = Checkpoint(folder.checkpoint)
    with folder.locked():
        if folder.result.exists():
            result = folder.read_result()
            if checkpoint.exists():
                folder.read_model()  # the checkpoint goes only if the model is whole
            checkpoint.delete()
            log.info("%s has already finished.", folder.path)
            return result
        assembly = reopen(folder, given, "resume")
        with assembly.open_env() as env:
            assembly.check_makes_new_environments(env)
            if checkpoint.exists():
                return _from_checkpoint(assembly, folder, env, listeners).run()
            if folder.model.exists():
                return _from_model(assembly, folder, env, listeners).score_again()
            trainer = assembly.trainer(first_agent(assembly, env), env)
            return Runner(assembly, trainer, folder, listeners).run()


def _from_checkpoint(
    assembly: Assembly, folder: RunFolder, env: Env, listeners: Listeners
) -> "Runner":
    def new_trainer(state: CheckpointState) -> Trainer:
        interface = state.interface or _unrecorded_interface(assembly, folder, env)
        assembly.check_fits(interface, env)
        agent = assembly.agent(Interface(layout=interface.layout, actions=actions_of(env)))
        assembly.check_own_torso(agent, state.trainer["agent"], folder.path)
        return assembly.trainer(agent, env)

    checkpoint = Checkpoint(folder.checkpoint)
    state, trainer = checkpoint.restore(new_trainer)
    if trainer.step > (budget := assembly.plan.settings.run.steps):
        raise InputError(
            f"{folder.config} has a budget of {budget:,} steps, and the checkpoint is at step "
            f"{trainer.step:,}; put back the steps that the run began with"
        )
    so_far = (state.cpu_seconds, state.metrics_size, checkpoint)
    return Runner(assembly, trainer, folder, listeners, *so_far)


def _unrecorded_interface(assembly: Assembly, folder: RunFolder, env: Env) -> Interface:
    """The model's. If that is damaged, the environment is taken to be unchanged."""
    with suppress(InputError):
        return folder.read_model().interface
    fresh = assembly.interface(env).model_dump()
    return Interface.model_validate(upgrades.interface_of_checkpoint_1(fresh))


def _from_model(assembly: Assembly, folder: RunFolder, env: Env, listeners: Listeners) -> "Runner":
    model, budget = folder.read_model(), assembly.plan.settings.run.steps
    step = model.step
    if step is None and folder.metrics.exists():
        step = upgrades.step_of_model_1(read_metrics(folder.metrics))
    if step != budget:
        raise InputError(
            f"{folder.path} has a model but no checkpoint to go on from. Train on from the model "
            f"in a new run, with --init {folder.path}; or move {folder.model} away to start over"
        )
    trainer = assembly.trainer(assembly.saved_agent(model, folder.model), env)
    trainer.step = budget
    so_far = (model.cpu_seconds, size_before_evaluation(folder.metrics, budget))
    return Runner(assembly, trainer, folder, listeners, *so_far)


class Runner:
    """The last three arguments are those of the point that the trainer goes on from."""

    def __init__(
        self,
        assembly: Assembly,
        trainer: Trainer,
        folder: RunFolder,
        listeners: Listeners,
        cpu_seconds: float = 0.0,
        metrics_size: int = 0,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self._assembly, self._plan, self._trainer = assembly, assembly.plan, trainer
        self._folder, self._listeners = folder, listeners
        self._checkpoint = checkpoint or Checkpoint(folder.checkpoint)
        self._cpu_origin = time.process_time() - cpu_seconds
        # Up to the end of the last step. An evaluation after it is done again by a resumed run.
        self._metrics_size = metrics_size
        self._interface = Interface(
            layout=trainer.agent.encoder.layout, actions=trainer.agent.actions
        )

    def run(self) -> Document:
        """Train what is left of the budget, and return the result."""
        with self._writing() as (metrics, stop):
            log.info("Training in %s from step %d.", self._folder.path, self._trainer.step)
            findings.write_macros(self._folder, self._plan.env, self._trainer.agent)
            try:
                self._begin(metrics, stop)
                while self._trainer.step < self._plan.settings.run.steps:
                    self._step(metrics, stop)
                self._note_statistics()
                if self._trainer.rounds.mines_successes and not self._trainer.successes:
                    log.warning(_NO_SUCCESS)
                return self._finish(metrics, stop)
            except Stopped:
                self._save(metrics)
                step, command = self._trainer.step, self._folder.how_to_resume()
                log.warning("Saved at step %d. Go on with: %s", step, command)
                raise stop.as_exception() from None

    def score_again(self) -> Document:
        """Write the result of a run that has lost it, and leave the model as it is."""
        with self._writing() as (metrics, stop):
            try:
                self._begin(metrics, stop)
                return self._finish(metrics, stop, write_model=False)
            except Stopped:
                raise stop.as_exception() from None

    def _begin(self, metrics: Metrics, stop: StopRequest) -> None:
        if not metrics.size:
            self._record([{"event": "start", "step": 0, "version": VERSION}], metrics, stop)

    def _step(self, metrics: Metrics, stop: StopRequest) -> None:
        trainer, run = self._trainer, self._plan.settings.run
        evaluation = self._plan.settings.evaluation
        stop.check()
        if trainer.step and evaluation.eval_every and trainer.step % evaluation.eval_every == 0:
            self._note_statistics()
            self._score(evaluation.interim_eval_episodes, metrics, stop)
        self._record(list(self._advance()), metrics, stop)
        # The last step too, so that a failure in the final evaluation loses no training.
        if trainer.step % run.checkpoint_every == 0 or trainer.step == run.steps:
            self._save(metrics)
        if self._listeners.progress is not None:
            self._listeners.progress("Training", trainer.step, run.steps)

    def _advance(self) -> Iterator[Event]:
        trainer, episode = self._trainer, self._trainer.episode
        if (held := trainer.advance()) is not None:
            findings.write_round(self._folder, held, trainer.agent)
            findings.write_macros(self._folder, self._plan.env, trainer.agent)
            yield findings.report_round(held, trainer.agent)
        step = trainer.step
        if episode.over:
            yield {
                "event": "episode",
                "step": step,
                "score": episode.score,
                "length": episode.length,
                **({} if episode.success is None else {"success": episode.success}),
            }
        if step % trainer.settings.log_every == 0 and (means := trainer.take_metrics()):
            yield {"event": "learning", "step": step, **means}

    def _finish(self, metrics: Metrics, stop: StopRequest, write_model: bool = True) -> Document:
        scores = self._score(self._plan.settings.evaluation.eval_episodes, metrics, stop)
        metrics.sync()
        if rates := list(success_rates(read_metrics(self._folder.metrics)).values()):
            with reading(self._folder.metrics):
                scores |= {"success_rate": rates[-1], "mean_success_rate": fmean(rates)}
        if write_model:
            self._write_model()
        # Nothing opens a run that has a result again, so the checkpoint goes first. After a kill
        # between the two, the model is scored again.
        self._checkpoint.delete()
        self._folder.write_result(self._plan.identity() | {"cpu_seconds": self._cpu()} | scores)
        return self._folder.read_result()

    def _score(self, n_episodes: int, metrics: Metrics, stop: StopRequest) -> Document:
        step = self._trainer.step
        scores = self._assembly.evaluate(
            self._trainer.agent,
            n_episodes,
            lambda episode, played: stop.check(),
            self._listeners.progress,
        )
        event = {"event": "evaluation", "step": step} | scores
        del event["moves"]
        metrics.write(event)
        log.info("Step %d: %s.", step, describe_score(scores))
        self._call_back([event], stop)
        return scores

    def _record(self, events: list[Event], metrics: Metrics, stop: StopRequest) -> None:
        for event in events:
            metrics.write(event)
        self._metrics_size = metrics.size
        self._call_back(events, stop)

    def _call_back(self, events: list[Event], stop: StopRequest) -> None:
        """If the callback raises, the run is saved first, as for Ctrl-C."""
        if self._listeners.callback is None:
            return
        try:
            for event in events:
                self._listeners.callback(copy.deepcopy(event))
        except BaseException as error:
            stop.error = error
            raise Stopped from None

    def _save(self, metrics: Metrics) -> None:
        if not all(
            weights.isfinite().all() for weights in self._trainer.agent.network.parameters()
        ):
            raise RunError(
                f"at step {self._trainer.step} the weights are not finite, so nothing was saved. "
                "Lower learning_rate, or check the torso's gradients"
            )
        self._note_statistics()
        metrics.sync()
        # First, since a run that goes on from its last step saves nothing more.
        if successes := self._trainer.successes:
            findings.write_episodes(self._folder.successes, successes, self._interface.actions)
        self._checkpoint.save(self._trainer, self._interface, self._metrics_size, self._cpu())
        self._write_model()

    def _write_model(self) -> None:
        agent, step = self._trainer.agent.state_dict(), self._trainer.step
        model = Model(interface=self._interface, agent=agent, step=step, cpu_seconds=self._cpu())
        self._folder.write_model(model)

    def _note_statistics(self) -> None:
        trainer = self._trainer
        trainer.agent.observation_statistics = observation_statistics(trainer.episode.env)

    def _cpu(self) -> float:
        return round(time.process_time() - self._cpu_origin, 2)

    @contextmanager
    def _writing(self) -> Iterator[tuple[Metrics, StopRequest]]:
        path = self._folder.path
        try:
            with (
                deferred_signals() as stop,
                Metrics.open(self._folder.metrics, self._metrics_size) as metrics,
            ):
                yield metrics, stop
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            kept = "There is no checkpoint yet, so the run will start over"
            if self._checkpoint.exists():
                kept = "The last checkpoint is whole"
            elif self._folder.model.exists():
                kept = "The model is whole"
            raise RunError(
                f"cannot write to {path}: {error.strerror}. {kept}; "
                f"make room, then go on with: {self._folder.how_to_resume()}"
            ) from error
