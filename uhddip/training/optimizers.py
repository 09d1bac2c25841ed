"""The optimisers that a recipe can name."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from .recipe import OptimizerSettings

MOMENTUM = 0.95
# The root mean square of a typical AdamW update. Matching it lets both optimisers share one rate.
UPDATE_SIZE = 0.2


class Muon(torch.optim.Optimizer):
    """Momentum whose update to each matrix is made orthogonal (Jordan et al., 2024), so rare directions learn too.

    torch's and timm's own classes insist on bf16, which most CPUs only emulate.
    """

    def __init__(self, groups: Iterable[dict[str, Any]], lr: float, weight_decay: float) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                momentum = state["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
                update = _orthogonalize(weight.grad.lerp(momentum, MOMENTUM).flatten(1))  # Nesterov's look ahead
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape_as(weight), alpha=group["lr"] * UPDATE_SIZE * max(update.shape) ** 0.5)


def _orthogonalize(matrix: Tensor) -> Tensor:
    """Bring every singular value near one, by five Newton-Schulz steps with the published coefficients."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalize(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def build_optimizers(module: nn.Module, settings: OptimizerSettings) -> list[torch.optim.Optimizer]:
    """AdamW, and with it Muon for the weights that mix channels if the recipe asks."""
    named = dict(module.named_parameters())
    matrices = {name: p for name, p in named.items() if settings.algorithm == "muon" and _mixes_channels(p)}
    others = {name: p for name, p in named.items() if name not in matrices}
    rate, decay, share = settings.learning_rate, settings.weight_decay, settings.encoder_rate_share
    adamw = torch.optim.AdamW(_groups(others, share), rate, settings.betas, weight_decay=decay, fused=True)
    return [adamw, Muon(_groups(matrices, share), rate, decay)] if matrices else [adamw]


def _mixes_channels(weight: Tensor) -> bool:
    return weight.ndim > 1 and min(weight.shape[:2]) > 1


def _groups(named: dict[str, nn.Parameter], encoder_rate_share: float) -> list[dict[str, Any]]:
    if encoder_rate_share == 1:
        return [{"params": list(named.values())}]
    return [
        {"params": [p for name, p in named.items() if "encoder" not in name.split(".")]},
        {"params": [p for name, p in named.items() if "encoder" in name.split(".")], "rate_share": encoder_rate_share},
    ]
