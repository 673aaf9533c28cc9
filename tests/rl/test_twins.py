"""The fast ways to act and to learn, each against the plain way."""

import copy

import numpy as np
import pytest
import torch
from rl.toys import advance, linear_torso, short_config, trainer_for

from agrl.agent.learner import Batch
from agrl.agent.network import ActingOutputs
from agrl.agent.optimiser import Optimiser

RUNS = {
    "fast": {},
    "paper": {"preset": "paper"},
    "ddqn": {"agent": "ddqn"},
    "bytes": {"env": "Cue-v0"},
    "image": {"env": "ChannelsLast-v0"},
    "own torso": {"torso": linear_torso},
}


@torch.inference_mode()
def assert_acts_as_it_learns(network, state):
    acting, plain = ActingOutputs(network, state), network(torch.from_numpy(state[None]))
    for head in network.specs:
        torch.testing.assert_close(torch.from_numpy(acting[head]), plain[head][0])


@pytest.mark.parametrize("run", RUNS)
def test_acting_gives_torchs_outputs_as_the_network_learns_and_grows(run):
    with trainer_for(short_config(macros="none", **RUNS[run])) as trainer:
        network = trainer.agent.network
        for macros in ([(1, 1), (0, 1)], [(1, 0, 1)]):
            advance(trainer, 40)
            assert_acts_as_it_learns(network, trainer.episode.state)
            trainer.transfer(macros)
            assert_acts_as_it_learns(network, trainer.episode.state)


def test_a_copy_of_a_network_acts_by_its_own_weights():
    with trainer_for(short_config(macros="none")) as trainer:
        advance(trainer, 80)
        earlier = copy.deepcopy(trainer.agent.network)
        advance(trainer, 20)
    assert_acts_as_it_learns(earlier, trainer.episode.state)


@pytest.mark.parametrize("run", ["fast", "paper", "image"])
def test_updates_are_those_of_torchs_adamw(run):
    config = short_config(macros="none", overrides={"weight_decay": 0.5}, **RUNS[run])
    with trainer_for(config) as trainer:
        advance(trainer, 40)
    agent, settings = trainer.agent, trainer.settings
    optimiser, twin = (
        Optimiser(agent.learner, agent.network, settings),
        copy.deepcopy(agent.network),
    )
    groups = [
        {"params": [*twin.torsos.parameters(), *twin.heads.parameters()], "weight_decay": 0.5},
        {"params": list(twin.scalars.values()), "weight_decay": 0},
    ]
    adam = torch.optim.AdamW(groups, settings.learning_rate, eps=settings.adam_epsilon, fused=True)
    for _ in range(4):
        arrays = trainer.replay.sample()
        optimiser.update(arrays, progress=0)
        batch = Batch(*(None if each is None else torch.from_numpy(each) for each in arrays))
        adam.zero_grad()
        agent.learner.loss(twin, optimiser.target, batch)["loss"].backward()
        adam.step()
    torch.testing.assert_close(agent.network.state_dict(), twin.state_dict(), rtol=0, atol=1e-7)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_gradients_in_bfloat16_point_as_those_in_float32_do(preset, monkeypatch):
    with trainer_for(short_config("Qbert", preset=preset, macros=[(2, 2)])) as trainer:
        advance(trainer, 60)
    network, arrays = trainer.agent.network, trainer.replay.sample()
    batch = Batch(*(None if each is None else torch.from_numpy(each) for each in arrays))
    gradients = []
    for has_bfloat16 in (True, False):
        monkeypatch.setattr("agrl.agent.linear._HAS_BFLOAT16", has_bfloat16)
        loss = trainer.agent.learner.loss(network, trainer.optimiser.target, batch)["loss"]
        gradients.append(torch.autograd.grad(loss, list(network.torsos.parameters())))
    for rough, exact in zip(*gradients, strict=True):
        assert not torch.equal(rough, exact)
        assert torch.cosine_similarity(rough.flatten(), exact.flatten(), dim=0) > 0.95


@pytest.mark.parametrize("n_states", [2, 9])
def test_states_looked_at_together_get_their_own_outputs(n_states):
    with trainer_for(short_config("Qbert", macros=[(2, 2)])) as trainer:
        agent = trainer.agent
    shape = (n_states, *agent.encoder.state_shape)
    states = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    for state, outputs in zip(states, agent.look_at_each(list(states)), strict=True):
        for head in agent.network.specs:
            torch.testing.assert_close(outputs[head], agent.look(state)[head], rtol=0, atol=1e-4)
