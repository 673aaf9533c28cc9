"""A network is named heads on one torso, or on a torso each."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agrl.envs.observations import Encoder
from agrl.networks.heads import Head
from agrl.networks.torsos import make_torso
from agrl.settings import Settings

Weights = dict[str, NDArray[Any]]


class HeadSpec(NamedTuple):
    torso: int = 0
    dueling: bool = False
    trains_torso: bool = True


class Network(nn.Module):
    """`scalars` are learned numbers that belong to no head, such as a temperature."""

    def __init__(
        self,
        specs: Mapping[str, HeadSpec],
        scalars: Mapping[str, float],
        encoder: Encoder,
        n_primitives: int,
        settings: Settings,
        seed: int,
    ) -> None:
        super().__init__()
        self.specs = dict(specs)
        with _seeded(seed):
            n_torsos = 1 + max(spec.torso for spec in specs.values())
            torsos = [make_torso(encoder, settings) for _ in range(n_torsos)]
            self.torsos = nn.ModuleList(torsos)
            self.heads = nn.ModuleDict(
                {
                    name: Head(torsos[spec.torso].n_features, n_primitives, spec.dueling, settings)
                    for name, spec in specs.items()
                }
            )
            if settings.initialiser == "he":
                self.apply(_he_initialise)
        self.scalars = nn.ParameterDict({name: torch.tensor(x) for name, x in scalars.items()})
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, states: Tensor) -> "Outputs":
        return Outputs(self, states)

    def grow(self, parents: Sequence[int]) -> None:
        for head in self.heads.values():
            assert isinstance(head, Head)
            head.grow(parents)

    def freeze_torsos(self, weights: Weights) -> None:
        """Give every torso these weights, and train them no further."""
        for torso in self.torsos:
            set_weights(torso, weights)
            torso.requires_grad_(False)


class Outputs:
    """The heads' outputs for some states. A torso runs when first needed, and only once."""

    def __init__(self, network: Network, states: Tensor) -> None:
        self._network = network
        self._states = states
        self._features: dict[int, Tensor] = {}

    def __getitem__(self, head: str) -> Tensor:
        spec = self._network.specs[head]
        if spec.torso not in self._features:
            self._features[spec.torso] = self._network.torsos[spec.torso](self._states)
        features = self._features[spec.torso]
        outputs: Tensor = self._network.heads[head](
            features if spec.trains_torso else features.detach()
        )
        return outputs


def get_weights(module: nn.Module) -> Weights:
    return {name: tensor.numpy(force=True) for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, weights: Weights) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Layers draw from torch's global generator, which the caller gets back as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def _he_initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Linear | nn.Conv2d):
        nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
        assert module.bias is not None
        nn.init.zeros_(module.bias)
