"""Mistakes that settings alone do not show, found before the first run starts."""

from collections.abc import Iterator
from pathlib import Path

from agrl.agent.replay import Replay
from agrl.agent.storage import Shapes
from agrl.config.plan import Plan
from agrl.envs.episode import seeded_global_generators
from agrl.envs.inspection import actions_of
from agrl.envs.making import make_env
from agrl.envs.observations import Encoder, choose_layout
from agrl.errors import InputError
from agrl.runs.folder import RunFolder
from agrl.study.sweep.grid import Job

_WORKER_BYTES = 400_000_000  # Python, torch and an environment, before any replay


def check_jobs(jobs: list[Job]) -> None:
    for job in {_environment(job.plan): job for job in jobs}.values():
        _shapes(job.plan)
    borrowers = {
        (job.plan.torso, _environment(job.plan), job.plan.settings.network): job
        for job in jobs
        if job.plan.torso
    }
    for job in borrowers.values():
        if _torso_shapes(job.plan) != _lent_shapes(job):
            raise InputError(
                f"the torso does not fit the run {job.id}; "
                "both need the same network settings and the same kind of observation"
            )


def check_devices(jobs: list[Job]) -> None:
    for device in {job.plan.device for job in jobs} - {"auto", "cpu"}:
        from agrl.agent.device import pick_device  # torch is slow to import

        pick_device(device)


def memory_of_runs(jobs: list[Job]) -> Iterator[int]:
    """An estimate for each, in bytes."""
    plans = {_environment(job.plan): job.plan for job in jobs}
    shapes_of = {key: _shapes(plan) for key, plan in plans.items()}
    for job in jobs:
        shapes, settings = shapes_of[_environment(job.plan)], job.plan.settings
        n_moves = shapes.n_primitives + len(job.plan.fixed_macros)
        replay = Replay.bytes_needed(shapes, n_moves, settings.replay, settings.run.steps)
        yield _WORKER_BYTES + replay


def _environment(plan: Plan) -> tuple[object, ...]:
    return plan.env, repr(plan.env_arguments), plan.settings.atari


def _shapes(plan: Plan) -> Shapes:
    with (
        seeded_global_generators(plan.seed),
        make_env(plan.env, plan.env_arguments, plan.settings.atari) as env,
    ):
        n_primitives = len(actions_of(env).names)
        encoder = Encoder(choose_layout(env, block=1, own_torso=False))
    return Shapes(encoder.state_shape, encoder.dtype, encoder.stack, n_primitives)


def _lent_shapes(job: Job) -> dict[str, tuple[int, ...]]:
    if job.donor is not None:
        return _torso_shapes(job.donor.plan)
    from agrl.runs.assembly import torso_weights

    folder = RunFolder(Path(str(job.plan.torso)))
    folder.read_plan()
    return {key: array.shape for key, array in torso_weights(folder.read_model().agent).items()}


def _torso_shapes(plan: Plan) -> dict[str, tuple[int, ...]]:
    from agrl.runs.assembly import Assembly, torso_weights

    assembly = Assembly(plan)
    with assembly.open_env() as env:
        agent = assembly.agent(assembly.interface(env))
    return {key: array.shape for key, array in torso_weights(agent.state_dict()).items()}
