from contextlib import closing

import pytest

from sonopinion import assembly
from sonopinion.cases import lesions
from sonopinion.errors import BundleError, ConflictError
from tests.service import FakeEngine, post_case

ACTIVE = "/api/v1/bundles/active"


@pytest.fixture(autouse=True)
def local_bundles(settings, monkeypatch):
    def load(folder, device):
        if folder.name == "damaged":
            raise BundleError("a checksum is wrong")
        return FakeEngine(folder.name)

    monkeypatch.setattr("sonopinion.engine.ensemble.Engine.load", load)
    for name in ("site-2", "damaged"):
        (settings.bundles_dir / name).mkdir(parents=True)
        (settings.bundles_dir / name / "manifest.json").write_text("{}")


def test_every_replica_follows_the_choice_and_old_opinions_stay(admin, service, fake_engine):
    old = post_case(admin)
    with closing(assembly.open_service(service.settings, fake_engine)) as replica:
        assert replica.bundles.engine().name == "fake-1"
        assert admin.put(ACTIVE, json={"id": "site-2"}).json()["active"] == "site-2"
        assert replica.bundles.engine().name == "site-2"
    assert post_case(admin)["lesions"][0]["opinion"]["bundle"] == "site-2"
    assert admin.get(f"/api/v1/cases/{old['id']}").json() == old


@pytest.mark.parametrize(("choice", "status"), [("damaged", 422), ("../bundles/site-2", 404)])
def test_a_bad_choice_changes_nothing(admin, choice, status):
    assert admin.put(ACTIVE, json={"id": choice}).status_code == status
    assert admin.get("/api/v1/bundles").json()["active"] == "default"


def test_the_setting_pins_the_bundle(admin, settings):
    admin.put(ACTIVE, json={"id": "site-2"})
    pinned = settings.model_copy(update={"bundle": settings.data_dir / "fixed"})
    with closing(assembly.open_service(pinned)) as service:
        assert service.bundles.engine().name == "fixed"
        with pytest.raises(ConflictError):
            service.bundles.activate("site-2", by=admin.caller)


def test_rescoring_gives_way_to_boxes_drawn_meanwhile(admin, service):
    lesion_id = post_case(admin)["lesions"][0]["id"]
    assert lesions.reassess(service, by=admin.caller, lesion_id=lesion_id) is None
    admin.put(ACTIVE, json={"id": "site-2"})
    revision = lesions.reassess(service, by=admin.caller, lesion_id=lesion_id)
    admin.patch(f"/api/v1/lesions/{lesion_id}", json={"planes": [{"box": [1, 1, 90, 90]}]})
    with service.database.write() as session:
        assert not lesions.adopt(service, session, revision, by=admin.caller)
