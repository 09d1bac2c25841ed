"""Making a GPU step fast. Our networks are thousands of small kernels, which take longer to launch than to run."""

from collections.abc import Callable, Collection, Mapping, Sequence

import torch
from torch import Tensor, nn

Backward = Callable[[Mapping[str, Tensor]], dict[str, Tensor]]
WARM_UP_PASSES = 2


def compile_blocks(network: nn.Module, names: Collection[str]) -> None:
    """Compile every module whose class is named. Like blocks share one compilation, so this takes seconds."""
    if unknown := set(names) - {type(module).__name__ for module in network.modules()}:
        raise ValueError(f"compile_blocks: the network has no {', '.join(sorted(unknown))}")
    for module in network.modules():
        if type(module).__name__ in names:
            module.compile(dynamic=False)


class RecordedBackward:
    """A forward and backward pass as one CUDA graph. Each call overwrites the gradients, which must not be cleared."""

    def __init__(self, backward: Backward, example: Mapping[str, Tensor], modules: Sequence[nn.Module]) -> None:
        self.batch = {name: tensor.clone() for name, tensor in example.items()}
        statistics = [(buffer, buffer.clone()) for module in modules for buffer in module.buffers()]
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_PASSES):  # compiling and planning cannot be recorded
                backward(self.batch)
                for module in modules:
                    module.zero_grad()
            for buffer, before in statistics:
                buffer.copy_(before)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph, stream=stream, capture_error_mode="thread_local"):
            self.terms = backward(self.batch)

    def __call__(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        for name, tensor in batch.items():
            self.batch[name].copy_(tensor)
        self.graph.replay()
        return self.terms
