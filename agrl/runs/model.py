"""The saved agent."""

from dataclasses import asdict
from os import PathLike
from pathlib import Path

import torch

from agrl.agent import Agent, TrainedAgent
from agrl.envs.controls import Controls
from agrl.envs.observations import Encoder
from agrl.errors import InputError
from agrl.networks.network import get_weights
from agrl.runs.folder import RunFolder
from agrl.storage import read_arrays, reading, write_arrays

_CPU = torch.device("cpu")


def load(run_folder: str | PathLike[str]) -> TrainedAgent:
    """The agent of a run, on the CPU, with `action_set` and `act(observation)`.

    An unfinished run gives the agent of its last checkpoint. No environment is made, and no code
    is run from the files.
    """
    return TrainedAgent(read_agent(RunFolder(Path(run_folder))))


def write_agent(folder: RunFolder, agent: Agent) -> None:
    interface = {"encoder": agent.encoder.arguments, "controls": asdict(agent.controls)}
    write_arrays(folder.model, interface | {"agent": agent.snapshot()})


def read_agent(folder: RunFolder, device: torch.device = _CPU) -> Agent:
    plan = folder.read_plan()
    folder.check_has_model()
    saved = read_arrays(folder.model)
    with reading(folder.model):
        controls = Controls(**saved["controls"] | {"buttons": tuple(saved["controls"]["buttons"])})
        agent = Agent(plan, Encoder(**saved["encoder"]), controls, device)
        agent.restore(saved["agent"])
    return agent


def borrow_torso(agent: Agent, source: RunFolder) -> None:
    """Give the agent the torso of an earlier run, frozen."""
    donor = read_agent(source)
    weights = get_weights(donor.network.torsos[0])
    shapes = {name: array.shape for name, array in get_weights(agent.network.torsos[0]).items()}
    if shapes != {name: array.shape for name, array in weights.items()}:
        raise InputError(
            f"the torso of {source.path} does not fit this run; "
            "both need the same network settings and the same kind of observation"
        )
    agent.freeze_torso(weights)
