"""A linear layer, made quicker for one state and for the large products that images bring."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

OnArrays = Callable[[NDArray[Any]], NDArray[Any]]  # a part's `forward` for one state, with no batch

# Without these instructions, bfloat16 is slower than float32. An older torch cannot be asked.
_HAS_BFLOAT16 = hasattr(torch.cpu, "get_capabilities") and bool(
    torch.cpu.get_capabilities().get("avx512_bf16")
)


def linear_on_arrays(layer: nn.Linear) -> OnArrays:
    weight, bias = layer.weight.detach().numpy(), layer.bias.detach().numpy()
    # Unlike `@`, this wakes none of NumPy's threads, and gives equal rows equal sums.
    return lambda inputs: np.vecdot(weight, inputs) + bias


def as_floats(images: Tensor) -> Tensor:
    """Bytes are exact in bfloat16, whose products are quicker. Acting keeps float32."""
    is_learning = not torch.is_inference_mode_enabled()
    is_quick = _HAS_BFLOAT16 and images.is_cpu and images.dtype == torch.uint8
    return images.bfloat16() if is_learning and is_quick else images.float()


def linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """In the precision of the inputs. The weights that are kept stay float32."""
    return functional.linear(inputs, weight.to(inputs.dtype), bias.to(inputs.dtype))
