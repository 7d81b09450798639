"""The loop and the release, on drawn lesions and a tiny network."""

import os
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from sonopinion.engine.ensemble import Engine
from sonopinion.engine.networks.adapters import add_adapters, merge_adapters
from sonopinion.errors import InvalidInputError
from sonopinion.tables.writing import write_csv
from sonopinion.training import augment
from sonopinion.training.examples import Examples, load_examples
from sonopinion.training.loop import Loop, image_weights
from sonopinion.training.recipe import load_recipe
from sonopinion.training.release import make_bundle
from sonopinion.training.splits import by_fold, by_site
from sonopinion.training.trainer import Trainer
from tests.servers import free_ports

RECIPE = """
name = "tiny"
calibration_folds = 2
gate = { architecture = "resnet-18", size = 32, depth = 1, tuned_blocks = 0 }

[[members]]
name = "stacked"
planes = "stack"
head = { dropout = 0.2 }
views = { augment = ["mirror", "scanner"], count = 2 }
schedule = { epochs = 4, batch_size = 8, learning_rate = 0.003, balance = true }

[members.backbone]
architecture = "resnet-18"
size = 32
depth = 2
tuned_blocks = 1
neck = 4
outline = true
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three sites of twelve patients with two images each. Malignant lesions are the dark ones."""
    folder, rng, rows = tmp_path_factory.mktemp("training"), np.random.default_rng(0), []
    for number in range(72):
        label = number // 2 % 2
        grey = cv2.resize(rng.integers(60, 190, (48, 48), np.uint8), (192, 192))
        cv2.circle(grey, (48, 48), 18, 20 if label else 240, -1)
        cv2.imwrite(folder / f"{number}.png", grey)
        rows.append([f"{number}.png", 28, 28, 40, 40, label, number // 2, "ABC"[number // 24]])
    columns = ["image", "x", "y", "width", "height", "label", "patient", "site"]
    write_csv(folder / "lesions.csv", columns, rows)
    (folder / "tiny.toml").write_text(RECIPE)
    return folder


@pytest.fixture(scope="module")
def examples(folder):
    return load_examples(folder / "lesions.csv")


@pytest.fixture
def new_trainer(folder, examples, tmp_path):
    def make(work="work", examples=examples):
        return Trainer(examples, load_recipe(folder / "tiny.toml"), tmp_path / work, "cpu")

    return make


def test_no_split_divides_a_patient_or_a_copied_image(examples):
    items = list(examples.items)
    items[30] = replace(items[30], patient=items[0].patient)
    items[60] = replace(items[60], plane=items[4].plane)
    linked = Examples(items)
    splits = [*by_site(linked, linked.all_rows), *by_fold(linked, linked.all_rows, 4, seed=0)]
    for split in splits:
        for names in ([item.patient for item in items], linked.image_digests):
            assert not {names[row] for row in split.train} & {names[row] for row in split.test}


def test_too_few_patients_for_the_folds_is_explained(examples):
    with pytest.raises(InvalidInputError, match="5 patients of each label; one has 2"):
        by_fold(examples, np.arange(8), 5, seed=0)


def test_a_bundle_learns_and_does_not_depend_on_held_out_labels(new_trainer, examples, tmp_path):
    rows = np.arange(48)
    bundle = make_bundle(new_trainer(), rows, tmp_path / "true")
    flipped = [replace(item, label=1 - item.label) for item in examples.items[48:]]
    other = new_trainer(examples=Examples([*examples.items[:48], *flipped]))
    assert make_bundle(other, rows, tmp_path / "flipped").name == bundle.name

    engine = Engine.load(bundle.folder, "cpu", "pytorch-fp32")
    served = np.array([engine.score([item.plane]) for item in examples.items[48:]])
    assert served[examples.labels[48:] == 1].min() > served[examples.labels[48:] == 0].max()
    assert served == pytest.approx(new_trainer().scores(rows)[48:], abs=0.15)


def test_no_stack_brings_a_held_out_image_into_training(new_trainer, examples, monkeypatch):
    seen, loss = set(), Loop._loss

    def watched(loop, network, views, batch, weights):
        seen.update(map(tuple, views[0].sources[batch].tolist()))
        return loss(loop, network, views, batch, weights)

    monkeypatch.setattr(Loop, "_loss", watched)
    rows = by_fold(examples, examples.all_rows, 3, seed=0)[0].train
    new_trainer().scores(rows)
    assert any(len(set(stack)) > 1 for stack in seen)
    assert {row for stack in seen for row in stack} <= set(rows)
    assert all(len(set(examples.labels[list(stack)])) == 1 for stack in seen)


def test_an_interrupted_run_resumes_to_the_same_result(new_trainer, monkeypatch):
    rows, save, epochs = np.arange(48), Loop._save, []
    unbroken = new_trainer("unbroken").scores(rows)

    def interrupted(loop, optimiser, epoch, seconds):
        save(loop, optimiser, epoch, seconds)
        epochs.append(epoch)
        if epoch == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Loop, "_save", interrupted)
    with pytest.raises(KeyboardInterrupt):
        new_trainer().scores(rows)
    np.testing.assert_array_equal(new_trainer().scores(rows), unbroken)
    assert epochs == [1, 2, 3, 4]


def test_two_processes_train_one_bundle_under_torchrun(folder, tmp_path):
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--master-addr=127.0.0.1", f"--master-port={free_ports(1)[0]}", "-m", "sonopinion"]
    command += ["train", folder / "lesions.csv", "--recipe", folder / "tiny.toml"]
    command += ["--device", "cpu", "--out", tmp_path / "bundle", "--work", tmp_path / "work"]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    run = subprocess.run(command, env=loopback, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("Wrote tiny+") == 1
    assert Engine.load(tmp_path / "bundle", "cpu", "pytorch-fp32").manifest.training.auc > 0.9


def test_balancing_gives_both_labels_of_a_site_the_same_weight(examples):
    rows = np.flatnonzero((examples.labels == 0) | (examples.all_rows % 8 == 2))
    weights = image_weights(examples, rows, balance=True)[rows]
    for site in "ABC":
        cells = (examples.sites[rows] == site) * (examples.labels[rows] + 1)
        assert weights[cells == 1].sum() == pytest.approx(weights[cells == 2].sum())


@pytest.mark.parametrize("kind", ["mirror", "svd", "zoom", "scanner", "reframe"])
def test_augmentation_changes_the_picture_and_keeps_the_box_on_the_lesion(examples, kind):
    item = examples.items[0]
    plane = replace(item.plane, box=replace(item.plane.box, x=8))
    picture, rng, changed = replace(item, plane=plane).picture(), np.random.default_rng(0), 0
    for _ in range(20):
        new = augment.augment(picture, [kind], rng)
        new.box.check_inside(*new.grey.shape[::-1])
        assert new.mask[new.box.slices].sum() > 0.7 * new.mask.sum()
        changed += new.box != picture.box or not np.array_equal(new.grey, picture.grey)
    assert changed >= 5


def test_merging_adapters_changes_no_output():
    torch.manual_seed(0)
    network, inputs = torch.nn.Sequential(torch.nn.Linear(6, 4)), torch.randn(3, 6)
    before = network(inputs)
    add_adapters(network, rank=2)
    torch.nn.init.normal_(network[0].up.weight)
    adapted = network(inputs)
    merge_adapters(network)
    assert not torch.allclose(adapted, before)
    torch.testing.assert_close(network(inputs), adapted)


def test_a_misspelt_setting_is_named(tmp_path):
    (tmp_path / "bad.toml").write_text(RECIPE.replace("epochs", "epocs"))
    with pytest.raises(InvalidInputError, match=r"members\.0\.schedule\.epocs"):
        load_recipe(tmp_path / "bad.toml")
