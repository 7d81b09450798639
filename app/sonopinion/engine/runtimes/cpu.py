"""The CPU runtime: OpenVINO, in bf16 where the processor has it."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import openvino
from openvino import properties

from sonopinion.engine.bundle import Bundle
from sonopinion.engine.runtimes import Outputs
from sonopinion.engine.runtimes.conversions import converted
from sonopinion.imaging.frame import Pixels


class OpenVinoRuntime:
    """Each input runs alone on one core, and the networks of an opinion run side by side.

    These networks are too small to share cores well, and an input that is never batched can't
    be changed by its neighbours.
    """

    def __init__(self, bundle: Bundle, *, fp32: bool) -> None:
        core = openvino.Core()
        settings: dict[str, object] = {
            properties.hint.performance_mode(): "THROUGHPUT",
            properties.hint.enable_cpu_pinning(): False,
            properties.num_streams(): _cores(),
            properties.inference_num_threads(): _cores(),
        }
        if fp32:
            settings[properties.hint.inference_precision()] = "f32"
        self._models = {
            name: core.compile_model(path, "CPU", settings)
            for name, path in converted(bundle).items()
        }
        precision = next(iter(self._models.values())).get_property("INFERENCE_PRECISION_HINT")
        self.description = f"OpenVINO, {precision.get_type_name()}, {_cores()} cores"
        self._workers = ThreadPoolExecutor(_cores(), "network")
        self._requests = threading.local()
        # OpenVINO's Python bindings can deadlock when two threads make their first call at once.
        for name, network in bundle.networks.items():
            size = network.branch.size
            self.submit(name, np.zeros((3, size, size), np.uint8)).result()

    def submit(self, network: str, channels: Pixels) -> Future[Outputs]:
        return self._workers.submit(self._run, network, channels)

    def _run(self, network: str, channels: Pixels) -> Outputs:
        requests = vars(self._requests)
        if network not in requests:
            requests[network] = self._models[network].create_infer_request()
        return [output[0] for output in requests[network].infer(channels[None]).to_tuple()]


def _cores() -> int:
    """More would only add memory: requests seldom arrive fast enough to use them."""
    return min(int(openvino.Core().get_property("CPU", "RANGE_FOR_STREAMS")[1]), 16)
