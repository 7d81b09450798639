"""Ways to run a bundle's networks. Each gives the same answers from the same PyTorch definition."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Literal, Protocol

from sonopinion.engine.bundle import Bundle
from sonopinion.engine.devices import choose_device
from sonopinion.imaging.frame import Floats, Pixels

RuntimeName = Literal["fastest", "openvino-fp32", "pytorch-fp32"]
Outputs = Sequence[Floats]
"""A network's feature maps and then, if it draws one, its outline."""


class Runtime(Protocol):
    description: str

    def submit(self, network: str, channels: Pixels) -> Future[Outputs]:
        """Start one 3 × size × size input through one of `Bundle.networks`."""


def open_runtime(bundle: Bundle, device: str, name: RuntimeName) -> Runtime:
    device = choose_device(device)
    if device == "cpu" and name != "pytorch-fp32":
        from sonopinion.engine.runtimes.cpu import OpenVinoRuntime

        return OpenVinoRuntime(bundle, fp32=name == "openvino-fp32")
    from sonopinion.engine.runtimes.pytorch import TorchRuntime

    return TorchRuntime(bundle, device, half=name == "fastest")
