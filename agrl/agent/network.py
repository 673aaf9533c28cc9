"""A network is named heads, which grow with the action set, on one torso or on a torso each."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from agrl.agent.linear import OnArrays, linear, linear_on_arrays
from agrl.agent.torsos import Torso, UserTorso
from agrl.config.settings import NetworkSettings

# Adam takes steps of about one size for every weight, so a scaled output learns more slowly.
_CORRECTION_SCALE = 0.25


Weights = dict[str, NDArray[Any]]
StateOutputs = Mapping[str, NDArray[Any]]  # each head's for one state, (moves,)


class Head(nn.Module):
    """A hidden layer, then an output for each move. New moves leave the old outputs as they are.

    With `macro_corrections`, a macro's output is added to that of its first primitive, its parent.
    A macro with few rows in replay then stays close to a value that has many.
    """

    def __init__(
        self, n_features: int, n_primitives: int, dueling: bool, settings: NetworkSettings
    ) -> None:
        super().__init__()
        units = settings.hidden_units
        self.hidden = nn.Linear(n_features, units)
        self.norm = nn.LayerNorm(units) if settings.layer_norm else None
        self.moves = nn.Linear(units, n_primitives)
        self.state_value = nn.Linear(units, 1) if dueling else None
        self._n_primitives = n_primitives
        self._values_macros = settings.choose_macros
        self._corrections = settings.macro_corrections
        self._has_corrections = False
        # Each is (moves,). A primitive is its own parent, with a correction that is scaled by 0.
        self._parents: Tensor
        self._scales: Tensor
        self.register_buffer("_parents", torch.arange(n_primitives), persistent=False)
        self.register_buffer("_scales", torch.zeros(n_primitives), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """(batch, features) to (batch, moves)."""
        hidden = linear(features, self.hidden.weight, self.hidden.bias).float()
        hidden = torch.relu_(hidden if self.norm is None else self.norm(hidden))
        outputs: Tensor = self.moves(hidden)
        if self._has_corrections:
            outputs = outputs.index_select(1, self._parents).addcmul(outputs, self._scales)
        if self.state_value is not None:
            # A mean over all moves would shift every output when a macro arrives.
            baseline = outputs[:, : self._n_primitives].mean(dim=1, keepdim=True)
            outputs = outputs + (self.state_value(hidden) - baseline)
        return outputs

    def on_arrays(self) -> OnArrays:
        """It follows the weights as they learn, until the head grows."""
        to_hidden, to_moves = linear_on_arrays(self.hidden), linear_on_arrays(self.moves)
        norm = self.norm and _norm_on_arrays(self.norm)
        to_value = self.state_value and linear_on_arrays(self.state_value)
        parents, scales, n = self._parents.numpy(), self._scales.numpy(), self._n_primitives

        def forward(features: NDArray[Any]) -> NDArray[Any]:
            hidden = to_hidden(features)
            hidden = np.maximum(norm(hidden) if norm else hidden, 0)
            outputs = to_moves(hidden)
            if self._has_corrections:
                outputs = outputs[parents] + outputs * scales
            return outputs + (to_value(hidden) - outputs[:n].sum() / n) if to_value else outputs

        return forward

    def grow(self, parents: Sequence[int]) -> None:
        """Add an output for each parent, equal to that parent's, unless macros only explore."""
        if not self._values_macros:
            return
        for name in ("weight", "bias"):
            old = getattr(self.moves, name)
            grown = with_copied_rows(old, parents)
            if self._corrections:
                grown[len(old) :] = 0.0
            setattr(self.moves, name, nn.Parameter(grown))
        self.moves.out_features += len(parents)
        self._parents = with_copied_rows(self._parents, parents)
        self._scales = functional.pad(self._scales, (0, len(parents)), value=_CORRECTION_SCALE)
        self._has_corrections = self._corrections and self.moves.out_features > self._n_primitives


def with_copied_rows(tensor: Tensor, rows: Sequence[int]) -> Tensor:
    return torch.cat([tensor, tensor[list(rows)]]).detach()


def _norm_on_arrays(norm: nn.LayerNorm) -> OnArrays:
    weight, bias = norm.weight.detach().numpy(), norm.bias.detach().numpy()

    def forward(inputs: NDArray[Any]) -> NDArray[Any]:
        centred = inputs - inputs.sum() / len(inputs)
        deviation = math.sqrt(float(centred.dot(centred)) / len(inputs) + norm.eps)
        outputs: NDArray[Any] = centred / deviation * weight + bias
        return outputs

    return forward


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
        heads = {
            name: Head(torsos[spec.torso].n_features, n_primitives, spec.dueling, settings)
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


class Outputs(dict[str, Tensor]):
    """The heads' outputs, each (batch, moves). A part runs when first needed, and only once."""

    def __init__(self, network: Network, states: Tensor) -> None:
        self._network, self._states = network, states
        self._features: dict[int, Tensor] = {}

    def __missing__(self, head: str) -> Tensor:
        spec = self._network.specs[head]
        if spec.torso not in self._features:
            self._features[spec.torso] = self._network.torsos[spec.torso](self._states)
        features = self._features[spec.torso]
        self[head] = self._network.heads[head](features if spec.trains_torso else features.detach())
        return self[head]


class ActingOutputs(dict[str, NDArray[Any]]):
    """The same for one state, in NumPy. There torch spends far longer on its calls than on sums."""

    def __init__(self, network: Network, state: NDArray[Any]) -> None:
        self._network, self._state = network, state
        self._features: dict[int, NDArray[Any]] = {}

    def __missing__(self, head: str) -> NDArray[Any]:
        to_features, to_outputs = self._network.on_arrays(head)
        torso = self._network.specs[head].torso
        if torso not in self._features:
            self._features[torso] = to_features(self._state)
        self[head] = to_outputs(self._features[torso])
        return self[head]


class OutputsRow(dict[str, NDArray[Any]]):
    """For one state of a batch. The first row to read a head runs it for all."""

    def __init__(self, batch: Outputs, row: int) -> None:
        self._batch, self._row = batch, row

    @torch.inference_mode()
    def __missing__(self, head: str) -> NDArray[Any]:
        return self._batch[head][self._row].numpy(force=True)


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
