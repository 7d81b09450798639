"""Fills the conversion cache for one bundle. `conversions.converted` runs it as a program."""

import sys
from pathlib import Path

import openvino
import torch

from sonopinion.engine.bundle import Bundle, Network
from sonopinion.engine.networks.branch import serving_network
from sonopinion.engine.runtimes.conversions import conversion_path
from sonopinion.errors import SonopinionError


def convert(bundle: Bundle, network: Network, path: Path) -> None:
    size = network.branch.size
    example = torch.zeros(1, 3, size, size, dtype=torch.uint8)
    module = serving_network(network.branch, bundle.weights(network))
    model = openvino.convert_model(module, example_input=example, input=list(example.shape))
    partial = path.parent.with_suffix(".partial")
    openvino.save_model(model, partial / path.name, compress_to_fp16=False)
    partial.rename(path.parent)


if __name__ == "__main__":
    try:
        bundle = Bundle.open(Path(sys.argv[1]))
        for network in bundle.networks.values():
            if not (path := conversion_path(bundle, network)).exists():
                convert(bundle, network, path)
    except SonopinionError as error:
        sys.exit(str(error))
