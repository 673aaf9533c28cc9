"""Mistakes that settings alone do not show, found before the first run starts."""

from pathlib import Path

from agrl.envs.observations import Encoder
from agrl.errors import InputError
from agrl.plan import Plan
from agrl.runs.folder import RunFolder
from agrl.study.sweep.grid import Job


def check_jobs(jobs: list[Job]) -> None:
    for job in {(job.plan.env, repr(job.plan.env_arguments)): job for job in jobs}.values():
        with job.plan.make_env() as env:
            Encoder.of(env, block=1)
    borrowers = {(job.plan.torso, _torso_settings(job.plan)): job for job in jobs if job.plan.torso}
    for job in borrowers.values():
        if _torso_shapes(job.plan) != _torso_shapes(_donor_plan(job)):
            raise InputError(
                f"the torso does not fit the run {job.id}; "
                "both need the same network settings and the same kind of observation"
            )


def check_devices(jobs: list[Job]) -> None:
    for device in {job.plan.device for job in jobs} - {"auto", "cpu"}:
        from agrl.networks.device import pick_device  # torch is slow to import

        pick_device(device)


def _donor_plan(job: Job) -> Plan:
    if job.donor is not None:
        return job.donor.plan
    folder = RunFolder(Path(str(job.plan.torso)))
    plan = folder.read_plan()
    folder.check_has_model()
    return plan


def _torso_settings(plan: Plan) -> tuple[object, ...]:
    settings = plan.settings
    network = (settings.network, settings.hidden_units, settings.screen_size)
    return plan.env, repr(plan.env_arguments), network


def _torso_shapes(plan: Plan) -> list[tuple[int, ...]]:
    from agrl.networks.torsos import BLOCK_PIXELS, make_torso

    with plan.make_env() as env:
        encoder = Encoder.of(env, BLOCK_PIXELS[plan.settings.network])
    return [tuple(weights.shape) for weights in make_torso(encoder, plan.settings).parameters()]
