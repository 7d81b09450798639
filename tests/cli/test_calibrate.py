import io

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from sonopinion.cli.main import app as cli
from sonopinion.engine.bundle import (
    TRAINING_IMAGES,
    Bundle,
    digest_file,
    image_digest,
    write_bundle,
)
from sonopinion.errors import ConflictError, InvalidInputError
from tests.made_up_record import MadeUpRecord
from tests.service import png, post_case


@pytest.fixture
def present(tmp_path, settings, monkeypatch):
    """The shipped bundle's settings, as if it had been trained on one of the test pictures."""
    learned = digest_file([image_digest(np.asarray(Image.open(io.BytesIO(png(1)))))])
    shipped = Bundle.open().manifest
    files = dict.fromkeys(shipped.checksums, b"weights") | {TRAINING_IMAGES: learned}
    bundle = write_bundle(tmp_path / "base", files, **dict(shipped) | {"name": "base"})
    monkeypatch.setenv("SONOPINION_BUNDLE", str(bundle.folder))
    monkeypatch.setenv("SONOPINION_DATA_DIR", str(settings.data_dir))
    return bundle


def calibrate(*arguments):
    return CliRunner().invoke(cli, ["calibrate", *arguments], catch_exceptions=False).stdout


def practise(service, bundle_name, count, readers):
    with MadeUpRecord(service.database, bundle_name) as record:
        record.add_practice(count, [reader.caller for reader in readers])


def test_a_new_bundle_is_written_and_old_opinions_stay(
    present, service, settings, admin, radiologist, fake_engine
):
    practise(service, present.name, 300, [radiologist])
    practise(service, "other-networks", 10, [])
    fake_engine.name = present.name
    lesion = post_case(admin, [png(1)])["lesions"][0]["id"]
    admin.post(f"/api/v1/lesions/{lesion}/pathology", json={"result": "benign"})
    record = admin.get("/api/v1/exports/lesions.csv").text

    assert "Brier score" in calibrate("--dry-run")
    assert not settings.bundles_dir.exists()
    output = calibrate()
    assert "  left out: scored by other networks" in output
    assert " 1  outcomes not used: the networks were trained on them" in output

    [folder] = settings.bundles_dir.iterdir()
    old, new = present.manifest, Bundle.open(folder).manifest
    assert new.name == folder.name == "base-site-1"
    assert new.checksums == old.checksums
    assert new.calibration != old.calibration
    assert new.thresholds != old.thresholds
    assert "confirmed lesions of this site" in new.training.calibrated_on
    # A member that agreed with the ensemble still does.
    own = old.members[0].calibration
    logit = (old.calibration.intercept - own.intercept) / own.slope
    assert new.members[0].calibration.probability(logit) == pytest.approx(
        new.calibration.probability(0)
    )
    assert admin.get("/api/v1/exports/lesions.csv").text == record
    assert "base-site-1" in [item["id"] for item in admin.get("/api/v1/bundles").json()["items"]]


def test_scores_under_an_earlier_refit_count_too(present, service, radiologist):
    practise(service, present.name, 300, [radiologist])
    first = calibrate()
    practise(
        service, Bundle.open(service.settings.bundles_dir / "base-site-1").name, 300, [radiologist]
    )
    second = calibrate()
    cancers = [int(output.splitlines()[1].split()[0]) for output in (first, second)]
    assert cancers[1] == 2 * cancers[0]
    assert "base-site-2" in second


def test_too_few_cases_or_a_bad_name_write_nothing(present, service, settings, radiologist):
    with pytest.raises(ConflictError, match="too few confirmed cases: 0 patients"):
        calibrate()
    practise(service, present.name, 300, [radiologist])
    with pytest.raises(ConflictError, match="too few confirmed cases"):
        calibrate("--since", "2025-06-01")
    with pytest.raises(InvalidInputError, match="name"):
        calibrate("--name", "../elsewhere")
    with pytest.raises(ConflictError, match="already a bundle"):
        calibrate("--name", "default")
    assert not settings.bundles_dir.exists()
