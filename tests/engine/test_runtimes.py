import threading

import numpy as np
import pytest
import torch

from sonopinion.engine.devices import choose_device
from sonopinion.engine.ensemble import Engine
from sonopinion.engine.runtimes.batching import Batcher
from sonopinion.errors import InvalidInputError

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(scope="module")
def reference(real_planes):
    engine = Engine.load(device="cpu", runtime="pytorch-fp32")
    return [engine.assess([plane]).probability for plane in real_planes]


@pytest.mark.parametrize(
    ("device", "runtime", "tolerance"),
    [
        ("cpu", "openvino-fp32", 0.001),
        ("cpu", "fastest", 0.02),
        pytest.param("cuda", "fastest", 0.01, marks=cuda),
    ],
)
def test_every_runtime_gives_pytorchs_answer(real_planes, reference, device, runtime, tolerance):
    engine = Engine.load(device=device, runtime=runtime)
    answers = [engine.assess([plane]).probability for plane in real_planes]
    assert answers == pytest.approx(reference, abs=tolerance)


def test_what_arrives_while_the_device_is_busy_shares_a_batch():
    busy, free, sizes = threading.Event(), threading.Event(), []

    def run(network, batch):
        sizes.append(len(batch))
        busy.set()
        free.wait()
        return [batch * 2]

    batcher = Batcher(run, largest=4)
    futures = [batcher.submit("a", np.array([0]))]
    busy.wait()
    futures += [batcher.submit("a", np.array([number])) for number in range(1, 7)]
    free.set()
    assert [future.result()[0].item() for future in futures] == [0, 2, 4, 6, 8, 10, 12]
    assert sizes == [1, 4, 2]


def test_a_failed_batch_fails_its_requests_and_no_others():
    batcher = Batcher(lambda network, batch: [batch.reshape(1, 2)], largest=1)
    with pytest.raises(ValueError, match="reshape"):
        batcher.submit("a", np.zeros(3)).result()
    assert batcher.submit("a", np.ones(2)).result()[0].tolist() == [1, 1]


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(device):
    with pytest.raises(InvalidInputError, match=device):
        choose_device(device)
