"""The eager ensemble behind LitServe, with batching on. Takes its port as its argument."""

import sys

import litserve
from fastapi import Request

from benchmarks.speed.peers import EagerEnsemble
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.frame import Plane


class Api(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.ensemble = EagerEnsemble()

    def decode_request(self, request: Request) -> Plane:
        return open_image(request["images"].file.read(), "upload").plane(Box.parse(request["box"]))

    def batch(self, inputs: list[Plane]) -> list[Plane]:
        return inputs

    def predict(self, planes: list[Plane]) -> list[float]:
        return self.ensemble.probabilities(planes)

    def encode_response(self, output: float) -> dict[str, float]:
        return {"probability": output}


if __name__ == "__main__":
    server = litserve.LitServer(Api(max_batch_size=8, batch_timeout=0.01), accelerator="cpu")
    server.run("127.0.0.1", sys.argv[1], log_level="error", generate_client_file=False)
