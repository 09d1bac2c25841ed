"""What a network costs to run."""

import torch
from torch._subclasses import FakeTensorMode
from torch.utils.flop_counter import FlopCounterMode
from transformers import PreTrainedModel

COST_SIDE = 1024


def multiply_adds(model: PreTrainedModel, side: int = COST_SIDE) -> int:
    """Those of the convolutions and matrix products in one forward pass, counted on shapes with nothing computed."""
    with torch.no_grad(), FakeTensorMode(allow_non_fake_inputs=True), FlopCounterMode(display=False) as counter:
        image = torch.empty(1, 3, side, side, device=model.device)
        model(*[image] * (2 if model.normal_source else 1))
    return counter.get_total_flops() // 2
