"""The path of a GPU, on stand-ins that need none."""

import os
import threading

import pytest
import torch
from rl.toys import Stop, advance, outcome, short_config, stop_after, trainer_for
from torch import nn

import agrl
from agrl.agent.device import pick_device
from agrl.agent.learner import Batch
from grammar._core.threads import map_in_threads


def test_auto_falls_back_to_the_cpu_if_the_gpu_cannot_compute(monkeypatch, caplog):
    def no_kernels(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernels)
    assert pick_device("auto").type == "cpu"
    assert "Using the CPU" in caplog.text
    assert "no kernel image" in caplog.text
    with pytest.raises(ValueError, match="no kernel image"):
        pick_device("cuda")


def test_a_devices_own_generator_is_seeded_saved_and_given_back(monkeypatch, tmp_path):
    own = torch.Generator()
    monkeypatch.setattr(torch.cpu, "get_rng_state", lambda _: own.get_state(), raising=False)
    monkeypatch.setattr(
        torch.cpu, "set_rng_state", lambda state, _: own.set_state(state), raising=False
    )

    class DeviceDropout(nn.Linear):
        def forward(self, observations):
            features = super().forward(observations)
            return (
                features * torch.rand(features.shape, generator=own) if self.training else features
            )

    def torso(space):
        return DeviceDropout(space.shape[0], 8)

    before = own.manual_seed(1).get_state()
    agrl.train(short_config(torso=torso, out=tmp_path / "whole"))
    assert torch.equal(own.get_state(), before)
    own.manual_seed(2)
    with pytest.raises(Stop):
        agrl.train(short_config(torso=torso, out=tmp_path / "broken"), callback=stop_after(180))
    agrl.resume(tmp_path / "broken", torso=torso)
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")


@pytest.mark.parametrize("agent", ["sac", "ddqn"])
@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("env", ["Gates-v0", "ChannelsLast-v0"])
def test_growth_and_the_loss_leave_no_tensor_on_the_cpu(env, preset, agent):
    """The meta device holds no numbers, but refuses to mix with the CPU as a GPU does."""
    with trainer_for(short_config(env, agent=agent, preset=preset, macros="none")) as trainer:
        advance(trainer, 20)
    network = trainer.agent.network.to("meta")
    trainer.replay.relabel([*trainer.agent.action_set.moves, (1, 1)])
    network.grow([1])
    arrays = trainer.replay.sample()
    batch = Batch(*(None if each is None else torch.from_numpy(each).to("meta") for each in arrays))
    trainer.agent.learner.loss(network, network, batch)["loss"].backward()
    assert {parameter.grad.device.type for parameter in network.parameters()} == {"meta"}


@pytest.mark.parametrize("count", [1, 2])
def test_grammar_keeps_to_the_threads_of_a_run(count, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)

    def n_threads(expected):
        together = threading.Barrier(expected, timeout=30)

        def name(_):
            together.wait()
            return threading.current_thread().name

        return len(set(map_in_threads(name, range(4))))

    with trainer_for(short_config(overrides={"threads": count})):
        assert n_threads(count) == count
    assert n_threads(4) == 4
