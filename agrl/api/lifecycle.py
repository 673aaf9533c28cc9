"""Starting a run, and going on with one from whatever its folder holds."""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

from agrl.api.assembly import Assembly
from agrl.api.inheritance import first_agent
from agrl.api.reopening import Given, reopen
from agrl.envs.inspection import Env, actions_of
from agrl.errors import InputError
from agrl.formats import Document
from agrl.runs.checkpoint import Checkpoint
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import read_metrics, size_before_evaluation
from agrl.runs.records import Interface
from agrl.runs.runner import Listeners, Runner
from agrl.runs.upgrades import layout_of_version_1, layout_to_3
from agrl.training.agent import Agent
from agrl.training.trainer import Trainer

log = logging.getLogger("agrl")


def start(assembly: Assembly, out: Path | None, listeners: Listeners) -> Document:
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
            return _runner(
                assembly, trainer, folder, Checkpoint(folder.checkpoint), listeners
            ).run()


def go_on(folder: RunFolder, given: Given, listeners: Listeners) -> Document:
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
                return _from_checkpoint(assembly, folder, checkpoint, env, listeners)
            if folder.model.exists():
                return _from_model(assembly, folder, checkpoint, env, listeners)
            trainer = assembly.trainer(first_agent(assembly, env), env)
            return _runner(assembly, trainer, folder, checkpoint, listeners).run()


def saved_run(folder: RunFolder, given: Given) -> tuple[Assembly, Agent]:
    assembly = reopen(folder, given, "evaluate")
    return assembly, assembly.saved_agent(folder.read_model(), folder.model)


def _from_checkpoint(
    assembly: Assembly, folder: RunFolder, checkpoint: Checkpoint, env: Env, listeners: Listeners
) -> Document:
    state = checkpoint.read()
    interface = state.interface or _interface_of_version_1(assembly, folder, env)
    assembly.check_fits(interface, env)
    agent = assembly.agent(Interface(layout=interface.layout, actions=actions_of(env)))
    assembly.check_own_torso(agent, state.trainer["agent"], folder.path)
    trainer = assembly.trainer(agent, env)
    checkpoint.restore(state, trainer)
    if trainer.step > (budget := assembly.plan.settings.run.steps):
        raise InputError(
            f"{folder.config} has a budget of {budget:,} steps, and the checkpoint is at step "
            f"{trainer.step:,}; put back the steps that the run began with"
        )
    so_far = (state.cpu_seconds, state.metrics_size)
    return _runner(assembly, trainer, folder, checkpoint, listeners, *so_far).run()


def _from_model(
    assembly: Assembly, folder: RunFolder, checkpoint: Checkpoint, env: Env, listeners: Listeners
) -> Document:
    model, budget = folder.read_model(), assembly.plan.settings.run.steps
    step = model.step
    if step is None and folder.metrics.exists():
        step = max((event["step"] for event in read_metrics(folder.metrics)), default=0)
    if step != budget:
        raise InputError(
            f"{folder.path} has a model but no checkpoint to go on from. Train on from the model "
            f"in a new run, with --init {folder.path}; or move {folder.model} away to start over"
        )
    trainer = assembly.trainer(assembly.saved_agent(model, folder.model), env)
    trainer.step = budget
    so_far = (model.cpu_seconds, size_before_evaluation(folder.metrics, budget))
    return _runner(assembly, trainer, folder, checkpoint, listeners, *so_far).score_again()


def _interface_of_version_1(assembly: Assembly, folder: RunFolder, env: Env) -> Interface:
    """Only its model recorded one. If that is damaged, the environment is taken to be unchanged."""
    with suppress(InputError):
        return folder.read_model().interface
    fresh = assembly.interface(env)
    layout = layout_of_version_1(fresh.layout.space, fresh.layout.stacked, fresh.layout.crop)
    return Interface.model_validate({"layout": layout_to_3(layout), "actions": fresh.actions})


def _runner(
    assembly: Assembly,
    trainer: Trainer,
    folder: RunFolder,
    checkpoint: Checkpoint,
    listeners: Listeners,
    cpu_seconds: float = 0.0,
    metrics_size: int = 0,
) -> Runner:
    evaluate = partial(assembly.evaluate, trainer.agent)
    return Runner(
        assembly.plan, trainer, evaluate, folder, checkpoint, listeners, cpu_seconds, metrics_size
    )
