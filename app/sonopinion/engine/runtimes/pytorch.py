"""The PyTorch runtime: half precision and CUDA graphs on a GPU, and the fp32 reference anywhere."""

from collections.abc import Sequence
from concurrent.futures import Future

import torch
from torch import Tensor, nn

from sonopinion.engine.bundle import Bundle
from sonopinion.engine.networks.branch import serving_network
from sonopinion.engine.runtimes import Outputs
from sonopinion.engine.runtimes.batching import Batcher
from sonopinion.imaging.frame import Floats, Pixels

GRAPH_BATCHES = (1, 4, 16)


class _Graph:
    """A recorded forward pass at one batch size. Replaying it skips Python altogether."""

    def __init__(self, network: nn.Module, shape: tuple[int, ...], device: str) -> None:
        self._input = torch.zeros(shape, dtype=torch.uint8, device=device)
        self._graph = torch.cuda.CUDAGraph()
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.autocast("cuda", torch.float16, cache_enabled=False):
            with torch.cuda.stream(stream):
                for _ in range(3):
                    network(self._input)
            # Another bundle may be serving from other threads while this one loads.
            with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                self._outputs: Sequence[Tensor] = network(self._input)

    def __call__(self, pixels: Tensor) -> list[Tensor]:
        self._input[: len(pixels)] = pixels
        self._graph.replay()
        return [output[: len(pixels)] for output in self._outputs]


class TorchRuntime:
    def __init__(self, bundle: Bundle, device: str, *, half: bool) -> None:
        self.description = f"PyTorch, {'fp16' if half else 'fp32'}, {device}"
        self._device = device
        self._networks = {
            name: serving_network(network.branch, bundle.weights(network)).to(device)
            for name, network in bundle.networks.items()
        }
        self._graphs = self._record(bundle) if half else {}
        self._batcher = Batcher(self._run, GRAPH_BATCHES[-1])

    def submit(self, network: str, channels: Pixels) -> Future[Outputs]:
        return self._batcher.submit(network, channels)

    def _record(self, bundle: Bundle) -> dict[tuple[str, int], _Graph]:
        graphs = {}
        with torch.cuda.device(self._device):
            for name, network in bundle.networks.items():
                for batch in GRAPH_BATCHES:
                    shape = batch, 3, network.branch.size, network.branch.size
                    graphs[name, batch] = _Graph(self._networks[name], shape, self._device)
        return graphs

    def _run(self, network: str, batch: Pixels) -> list[Floats]:
        pixels = torch.from_numpy(batch).to(self._device)
        if self._graphs:
            padded = next(size for size in GRAPH_BATCHES if size >= len(batch))
            outputs = self._graphs[network, padded](pixels)
        else:
            outputs = self._networks[network](pixels)
        return [output.float().numpy(force=True) for output in outputs]
