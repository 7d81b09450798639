"""What every registered network must do, shown from random weights on tiny inputs."""

import pytest
import torch
from torchvision import models

from sonopinion.engine.ensemble import Engine
from sonopinion.engine.networks.registry import ARCHITECTURES
from sonopinion.engine.networks.torchvision_weights import download_torchvision
from sonopinion.engine.opinion import SALIENCY_METHODS
from sonopinion.training.examples import load_examples
from sonopinion.training.recipe import RECIPES, Recipe, load_recipe
from sonopinion.training.release import make_bundle
from sonopinion.training.trainer import Trainer
from tests.training.drawn import TINY_GATE, drawn_table

ADJUSTMENTS = {
    # A whole number of patches; and their blocks are all alike.
    "dinov2-small": {"size": 56, "depth": 2},
    "dinov2-base": {"size": 56, "depth": 2},
    # The least that leaves 2×2 maps. Frozen at random, InceptionV3 overflows half precision.
    "inception-resnet-v2": {"size": 107},
    "inception-v3": {"size": 107, "tuned_blocks": None},
}


def member(architecture, **changes):
    backbone = {"architecture": architecture, "size": 64, "tuned_blocks": 1}
    backbone |= ADJUSTMENTS.get(architecture, {})
    schedule = {"epochs": 1, "batch_size": 4}
    stated = {"name": architecture, "backbone": backbone, "pretrained": False, "schedule": schedule}
    return stated | changes


DENSE = {"hidden": [8, 4], "batch_norm": True, "dropout": 0.5}
CASES = {name: [member(name)] for name in ARCHITECTURES} | {
    "flattened stack": [member("cnn3", planes="stack", head=DENSE | {"pooling": "flatten"})],
    "fusion": [
        member("cnn3", weight=0),
        member("squeezenet", weight=0),
        member("fused", backbone=None, fuses=["cnn3", "squeezenet"], head=DENSE),
    ],
}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return load_examples(drawn_table(tmp_path_factory.mktemp("contract"), patients=3))


@pytest.mark.parametrize("case", CASES)
def test_trains_saves_loads_scores_and_explains(case, examples, tmp_path):
    recipe = Recipe(name="contract", members=CASES[case], gate=TINY_GATE)
    trainer, rows = Trainer(examples, recipe, tmp_path, "cpu"), examples.all_rows[:4]
    bundle = make_bundle(trainer, rows, tmp_path / "bundle", calibrate=False)
    # Four images don't teach the gate what else to let through.
    gate = bundle.manifest.gate.model_copy(update={"limit": 1e30})
    engine = Engine.load(bundle.revise(tmp_path / "open", gate=gate).folder, "cpu", "pytorch-fp32")

    planes = [item.plane for item in examples.items[4:]]
    trained = trainer.scores(rows)[4]  # perhaps in half precision
    assert engine.score(planes[:1]) == pytest.approx(trained, rel=0.1, abs=0.03)
    opinion = engine.assess(planes)
    assert 0 <= opinion.probability <= 1 and len(opinion.planes) == 2
    for finding in opinion.planes:
        assert tuple(each.method for each in finding.saliency) == SALIENCY_METHODS
        assert all(each.maps_kept > 0 for each in finding.saliency)


@pytest.mark.parametrize("path", sorted(RECIPES.glob("papers/*.toml")), ids=lambda path: path.stem)
def test_each_papers_recipe_names_registered_networks(path):
    recipe = load_recipe(path.stem)
    assert {m.backbone.architecture for m in recipe.members if m.backbone} <= set(ARCHITECTURES)


@pytest.mark.parametrize(
    ("name", "size", "shape"),
    [("bonet-2", 128, (364, 8, 8)), ("bonet-5", 128, (228, 8, 8)), ("cnn3", 150, (128, 17, 17))],
)
def test_last_maps_have_the_documented_shape(name, size, shape):
    network = torch.nn.Sequential(*ARCHITECTURES[name].build(size, None).blocks).eval()
    assert network(torch.zeros(1, 3, size, size)).shape[1:] == shape


@pytest.mark.parametrize(
    ("name", "model", "last"),
    [
        ("googlenet", lambda: models.GoogLeNet(init_weights=False), "inception5b"),
        ("squeezenet", lambda: models.squeezenet1_1(), "features"),
    ],
)
def test_torchvisions_weights_load_and_give_its_features(name, model, last, tmp_path, monkeypatch):
    published, features = model().eval(), []
    getattr(published, last).register_forward_hook(lambda *call: features.append(call[2]))
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(
        models.WeightsEnum, "get_state_dict", lambda *_, **__: published.state_dict()
    )
    architecture = ARCHITECTURES[name]
    layers = architecture.build(84, download_torchvision(architecture.repository.split("/")[1]))
    image = torch.rand(1, 3, 84, 84)
    published(image)
    assert torch.equal(torch.nn.Sequential(layers.entry, *layers.blocks).eval()(image), features[0])
