"""Both methods are held to their definitions, computed the slow way in PyTorch."""

import numpy as np
import pytest
import torch
from torch import nn

from sonopinion.engine.head import Head
from sonopinion.engine.manifest import HeadDesign
from sonopinion.engine.networks.classifier import Classifier
from sonopinion.engine.overlay import heat_in_image
from sonopinion.engine.saliency import (
    Sighting,
    ablation_cam,
    egrad_cam,
    explain,
    map_entropies,
)
from sonopinion.imaging.box import Box
from sonopinion.imaging.crops import plan_crop

HEADS = {
    "linear": (HeadDesign(), [(12, 5, 5)]),
    "fusion": (HeadDesign(hidden=(16, 8), batch_norm=True, dropout=0.5), [(12, 5, 5), (7, 4, 4)]),
    "flattened": (HeadDesign(pooling="flatten", hidden=(16,)), [(6, 4, 4)]),
}


@pytest.fixture(params=HEADS)
def head(request):
    return request.param


@pytest.fixture(params=[3.0, -3.0], ids=["positive logit", "negative logit"])
def subject(request, head):
    """A head and maps with negative values, whose first map is flat and second nearly so."""
    design, shapes = HEADS[head]
    torch.manual_seed(0)
    branches = [nn.Identity() for _ in shapes]
    for branch, shape in zip(branches, shapes, strict=True):
        branch.map_shape = shape
    classifier = Classifier(branches, design)
    classifier.logit([torch.randn(8, *shape) for shape in shapes])  # gives batch norm statistics
    maps = [torch.randn(1, *shape) for shape in shapes]
    for each in maps:
        each[0, :2] = 0.1
        each[0, 1, 0, 0] = 5
    with torch.no_grad():
        classifier.dense[-1].bias += request.param - classifier.eval().logit(maps)
    return classifier, maps


def arrays(maps):
    return [each[0].numpy(force=True) for each in maps]


@pytest.mark.parametrize(("explains", "sign"), [("malignant", 1), ("benign", -1)])
def test_ablation_cam_equals_zeroing_each_map_in_turn(subject, explains, sign):
    classifier, maps = subject
    score = sign * classifier.logit(maps).item()
    cams = ablation_cam(classifier.folded_head(), arrays(maps), explains)
    for branch, cam in enumerate(cams):
        expected = 0
        for channel, values in enumerate(maps[branch][0]):
            ablated = [each.clone() for each in maps]
            ablated[branch][0, channel] = 0
            expected += (score - sign * classifier.logit(ablated).item()) / abs(score) * values
        assert expected.max() > 0
        np.testing.assert_allclose(cam.grid, expected.relu(), atol=2e-5)


@pytest.mark.parametrize(("explains", "sign"), [("malignant", 1), ("benign", -1)])
def test_egrad_cam_equals_autograd_on_the_maps_with_entropy(subject, explains, sign):
    classifier, maps = subject
    maps = [each.requires_grad_() for each in maps]
    gradients = torch.autograd.grad(sign * classifier.logit(maps), maps)
    cams = egrad_cam(classifier.folded_head(), arrays(maps), explains)
    for cam, each, gradient in zip(cams, maps, gradients, strict=True):
        expected = (gradient.mean((2, 3), keepdim=True) * each)[0, 2:].sum(0).relu().detach()
        assert expected.max() > 0
        np.testing.assert_allclose(cam.grid, expected, atol=1e-6)
        assert (cam.maps_kept, cam.maps_total) == (each.shape[1] - 2, each.shape[1])


def test_entropy_is_in_bits():
    maps = np.array([np.zeros(16), np.arange(16) % 2, np.arange(16)], np.float32).reshape(3, 4, 4)
    assert map_entropies(maps) == pytest.approx([0, 1, 4])


def test_members_that_crop_differently_agree_on_where_a_spot_is():
    image = np.zeros((300, 400), np.uint8)
    image[110:140, 220:250] = 255
    head = Head((np.ones((1, 1), np.float32),), (np.zeros(1, np.float32),), flatten=False)
    crops = [plan_crop(kind, 32, Box(100, 90, 180, 110), 400, 300) for kind in ("margin", "border")]
    sightings = [Sighting(head, [c], [c.cut(image)[None].astype(np.float32)], 1) for c in crops]
    heat = heat_in_image(explain(sightings, "malignant")[1], 400, 300)
    rows, columns = np.nonzero(heat > 127)
    assert (rows.mean(), columns.mean()) == pytest.approx((125, 235), abs=3)
    assert len(rows) == pytest.approx(900, rel=0.3)
