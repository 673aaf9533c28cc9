"""A linear layer, made quicker for one state and for the large products that images bring."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

OnArrays = Callable[[NDArray[Any]], NDArray[Any]]  # a part's `forward` for one state, with no batch

# Torch gives products to MKL, which uses no AVX-512 on AMD's processors. oneDNN, which torch also
# holds, is twice as fast there. Torch's public ways to it copy the matrices, which costs the gain.
_HAS_ONEDNN = torch.backends.cpu.get_cpu_capability() == "AVX512" and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
_LEAST_MULTIPLICATIONS = 2_000_000  # a smaller product does not repay oneDNN's dearer call


def linear_on_arrays(layer: nn.Linear) -> OnArrays:
    weight, bias = layer.weight.detach().numpy(), layer.bias.detach().numpy()
    # Unlike `@`, this wakes none of NumPy's threads, and gives equal rows equal sums.
    return lambda inputs: np.vecdot(weight, inputs) + bias


def large_linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`functional.linear` of (rows, n), but for rounding."""
    if _HAS_ONEDNN and inputs.is_cpu and len(inputs) * weight.numel() >= _LEAST_MULTIPLICATIONS:
        outputs: Tensor = _OneDnnLinear.apply(inputs, weight, bias)  # type: ignore[no-untyped-call]
        return outputs
    return functional.linear(inputs, weight, bias)


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        inputs, weight = context.saved_tensors
        of_inputs = _linear(gradient, weight.T) if context.needs_input_grad[0] else None
        return of_inputs, _linear(gradient.T, inputs.T), gradient.sum(dim=0)


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return outputs
