import numpy as np
import pytest
import torch
from rl.toys import settings_with
from torch.nn import functional

from agrl.agent.torsos import make_torso
from agrl.envs.observations import Encoder, Layout

pytestmark = pytest.mark.usefixtures("in_float32")


def torso_for(size, stacked=True, **settings):
    space = {"kind": "box", "shape": [4, *size], "dtype": "uint8", "high": 255}
    pixels = {"kind": "numbers", "scale": 1 / 255}
    encoder = Encoder(Layout(space=space, dtype="uint8", readings=[pixels], stacked=stacked))
    encoder.state_shape = (*size, 4)  # an Atari screen is square, which would hide a swap of axes
    torch.manual_seed(0)
    torso = make_torso(encoder, settings_with(**settings).network)
    return torso.to(memory_format=torch.channels_last)


def screens(*shape):
    return torch.tensor(np.random.default_rng(0).integers(256, size=(*shape, 4), dtype=np.uint8))


def magnified(images, gain):
    pixels = images.permute(0, 3, 1, 2) / 255
    mean = pixels.mean(dim=1, keepdim=True)
    return mean + gain * (pixels - mean)


@pytest.mark.parametrize("gain", [1, 3])
@pytest.mark.parametrize("batch_size", [1, 3])
def test_the_papers_torso_has_the_values_and_gradients_of_plain_convolutions(batch_size, gain):
    torso = torso_for((47, 62), network="nature", motion_gain=gain)
    images = screens(batch_size, 47, 62)
    expected = magnified(images, gain)
    for layer in (torso.first, torso.second, torso.third):
        expected = layer(expected).relu()
    outputs = [torso(images), expected.permute(0, 2, 3, 1).flatten(1)]
    gradients = [torch.autograd.grad(out.square().sum(), torso.parameters()) for out in outputs]
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("gain", [1, 3])
def test_the_small_torso_is_two_convolutions(gain):
    torso, images = torso_for((50, 75), motion_gain=gain), screens(3, 50, 75)
    expected = magnified(images, gain)
    for layer in (torso.first, torso.second):
        kernel = layer.weight.view(layer.out_features, 5, 5, -1).permute(0, 3, 1, 2)
        expected = functional.conv2d(expected, kernel, layer.bias, stride=5).relu()
    torch.testing.assert_close(torso(images), expected.permute(0, 2, 3, 1).flatten(1))


def test_channels_that_are_no_stack_of_screens_are_not_magnified():
    plain, other = (torso_for((50, 50), stacked=False, motion_gain=gain) for gain in (1, 3))
    assert torch.equal(plain(screens(2, 50, 50)), other(screens(2, 50, 50)))


def test_a_borrowed_torso_keeps_its_donors_gain():
    donor, borrower = (torso_for((50, 50), motion_gain=gain) for gain in (3, 1))
    borrower.load_state_dict(donor.state_dict())
    assert torch.equal(donor(screens(2, 50, 50)), borrower(screens(2, 50, 50)))
