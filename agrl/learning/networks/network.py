"""A network is named heads on one torso, or on a torso each."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agrl.config.settings import NetworkSettings
from agrl.learning.networks.heads import Head, OnArrays
from agrl.learning.networks.torsos import NatureTorso, SmallTorso, Torso, UserTorso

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
        make_torso: Callable[[], Torso],
        n_primitives: int,
        settings: NetworkSettings,
    ) -> None:
        super().__init__()
        self.specs, self.n_primitives = dict(specs), n_primitives
        torsos = [make_torso() for _ in range(1 + max(spec.torso for spec in specs.values()))]
        reads_images = isinstance(torsos[0], SmallTorso | NatureTorso)
        heads = {
            name: Head(
                torsos[spec.torso].n_features, n_primitives, spec.dueling, settings, reads_images
            )
            for name, spec in specs.items()
        }
        self.torsos, self.heads = nn.ModuleList(torsos), nn.ModuleDict(heads)
        self.scalars = nn.ParameterDict({name: torch.tensor(x) for name, x in scalars.items()})
        for part in (*torsos, *heads.values()):
            if isinstance(part, UserTorso):
                continue
            if settings.initialiser == "he":
                part.apply(_he_initialise)
            part.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._on_arrays: dict[str, tuple[OnArrays, OnArrays]] = {}

    def forward(self, states: Tensor) -> "Outputs":
        return Outputs(self, states)

    def grow(self, parents: Sequence[int]) -> None:
        """Add an output for each new macro, given its first primitive."""
        for head in self.heads.values():
            assert isinstance(head, Head)
            head.grow(parents)
        self._on_arrays.clear()

    def on_arrays(self, name: str) -> tuple[OnArrays, OnArrays]:
        """A head's torso and that head, for a network on the CPU."""
        if name not in self._on_arrays:
            torso, head = self.torsos[self.specs[name].torso], self.heads[name]
            assert isinstance(torso, Torso)
            assert isinstance(head, Head)
            self._on_arrays[name] = torso.on_arrays(), head.on_arrays()
        return self._on_arrays[name]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_on_arrays": {}}  # or a copy would act by the original's weights


class Outputs:
    """The heads' outputs, each (batch, moves). A part runs when first needed, and only once."""

    def __init__(self, network: Network, states: Any) -> None:
        self._network = network
        self._states = states
        self._features: dict[int, Any] = {}
        self._outputs: dict[str, Tensor] = {}

    def __getitem__(self, head: str) -> Tensor:
        if head not in self._outputs:
            self._outputs[head] = self._run(head)
        return self._outputs[head]

    def _run(self, head: str) -> Tensor:
        spec = self._network.specs[head]
        if spec.torso not in self._features:
            self._features[spec.torso] = self._network.torsos[spec.torso](self._states)
        features = self._features[spec.torso]
        outputs: Tensor = self._network.heads[head](
            features if spec.trains_torso else features.detach()
        )
        return outputs


class ActingOutputs(Outputs):
    """For one state, given as an array. There torch spends far longer on its calls than on sums."""

    def _run(self, head: str) -> Tensor:
        to_features, to_outputs = self._network.on_arrays(head)
        torso = self._network.specs[head].torso
        if torso not in self._features:
            self._features[torso] = to_features(self._states)
        return torch.from_numpy(to_outputs(self._features[torso])[None])


class OutputsRow(Outputs):
    """For one state of a batch. The first row to read a head runs it for all."""

    def __init__(self, batch: Outputs, row: int) -> None:
        self._batch, self._rows = batch, slice(row, row + 1)

    def __getitem__(self, head: str) -> Tensor:
        return self._batch[head][self._rows]


def get_weights(module: nn.Module) -> Weights:
    return {name: tensor.numpy(force=True) for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, weights: Weights) -> None:
    shapes = {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()}
    if misfits := shapes.items() ^ {name: array.shape for name, array in weights.items()}.items():
        raise ValueError(f"the weights {min(misfits)[0]} do not fit the network")
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def _he_initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Linear | nn.Conv2d):
        nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
        assert module.bias is not None
        nn.init.zeros_(module.bias)
