"""Layers that give the same numbers, to rounding, in less of a CPU's time."""

from typing import Any

from torch import Tensor, nn
from torch.nn.functional import conv2d, linear
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

_FEWEST_ROWS = 128
"""With fewer, rearranging the weights for oneDNN takes longer than it saves."""


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`linear`. Torch gives that to MKL, and convolutions to oneDNN, which is up to twice as fast.

    Rows are laid out as an image one pixel high, so nothing is copied. The stride down it
    changes no number, but without one torch passes oneDNN by when it has one thread.
    """
    width = inputs.shape[-1]
    if not inputs.is_cpu or inputs.numel() < _FEWEST_ROWS * width:
        return linear(inputs, weight, bias)
    image = inputs.reshape(1, 1, -1, width).permute(0, 3, 1, 2)
    kernel = weight.reshape(-1, 1, 1, width).permute(0, 3, 1, 2)
    outputs = conv2d(image, kernel, bias, stride=(2, 1))
    return outputs.permute(0, 2, 3, 1).reshape(*inputs.shape[:-1], -1)


class _Linear(nn.Linear):
    def __init__(self, weight: Tensor, bias: Any) -> None:
        super().__init__(weight.shape[1], weight.shape[0], device="meta")
        self.weight, self.bias = nn.Parameter(weight.contiguous(), requires_grad=False), bias

    def forward(self, inputs: Tensor) -> Tensor:
        return product(inputs, self.weight, self.bias)


def speed_up(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear:
                setattr(parent, name, _Linear(layer.weight, layer.bias))
            elif type(layer) is Conv1D:  # GPT-2's linear layer, with its weights transposed.
                setattr(parent, name, _Linear(layer.weight.T, layer.bias))
            elif type(layer) is NewGELUActivation:  # The same formula, in one pass and not eight.
                setattr(parent, name, nn.GELU("tanh"))
