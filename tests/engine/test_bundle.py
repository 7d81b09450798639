import json
import shutil

import pytest

from sonopinion.engine.bundle import Bundle
from sonopinion.engine.ensemble import Engine
from sonopinion.engine.manifest import Calibration
from sonopinion.engine.pretrained import pretrained_file
from sonopinion.errors import BundleError
from sonopinion.resources import SHIPPED_BUNDLE


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED_BUNDLE, tmp_path / "bundle")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_the_shipped_bundle_is_small():
    assert sum(path.stat().st_size for path in SHIPPED_BUNDLE.rglob("*")) < 60e6


def test_a_folder_without_a_bundle_is_refused(tmp_path):
    with pytest.raises(BundleError, match=r"manifest\.json"):
        Engine.load(tmp_path)


def test_one_changed_bit_in_the_weights_is_refused(copy):
    path = next(copy.glob("member-*"))
    content = bytearray(path.read_bytes())
    content[-1] ^= 1
    path.write_bytes(content)
    with pytest.raises(BundleError, match=f"{path.name} is damaged"):
        Engine.load(copy)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "format"),
        ({"checksums": {}}, "no checksum"),
        ({"checksums": {"../outside": "0" * 64}}, "checksums"),
        ({"thresholds": {"rule_out": 0.5, "suspicious": 0.1}}, "rule-out"),
    ],
)
def test_a_bad_manifest_is_refused(copy, changes, cause):
    edit_manifest(copy, **changes)
    with pytest.raises(BundleError, match=cause):
        Bundle.open(copy)


def test_a_revised_bundle_has_another_name(tmp_path):
    shipped = Bundle.open()
    revised = shipped.revise(tmp_path, calibration=Calibration(slope=2))
    assert Bundle.open(tmp_path).name == revised.name != shipped.name


def test_a_chosen_folder_of_backbones_is_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("SONOPINION_BACKBONES", str(tmp_path))
    published = Bundle.open().manifest.gate.branch.pretrained
    with pytest.raises(BundleError, match="models pull"):
        pretrained_file(published)
    (tmp_path / published.repository).mkdir(parents=True)
    (tmp_path / published.repository / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(BundleError, match="SHA-256"):
        pretrained_file(published)
