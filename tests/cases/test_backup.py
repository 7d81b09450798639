import zipfile
from contextlib import closing

import pytest
from sqlalchemy import select

from sonopinion import assembly
from sonopinion.accounts.roles import Caller
from sonopinion.cases import custody, jobs
from sonopinion.cases.backup.restore import restore_backup
from sonopinion.cases.backup.write import write_backup
from sonopinion.database import Base
from sonopinion.errors import ConflictError, InvalidInputError
from sonopinion.settings import Settings
from tests.cases.bulk.packing import batch_of
from tests.service import FakeEngine, on_both_databases, png, post_case, postgresql_database


def every_row(service):
    """Each table's rows, with whether each value is SQL's NULL, which JSON's null is not."""
    rows = {}
    with service.database.read() as session:
        for table in Base.metadata.sorted_tables:
            nulls = [column.is_(None) for column in table.columns]
            rows[table.name] = sorted(map(repr, session.execute(select(table, *nulls))))
    return rows


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def empty(request, tmp_path):
    def opened(**settings):
        settings = Settings(data_dir=tmp_path / "restored", **settings)
        return closing(assembly.open_service(settings, FakeEngine()))

    if getattr(request, "param", "sqlite") == "sqlite":
        with opened() as service:
            yield service
    else:
        bucket = request.getfixturevalue("seaweed").empty_bucket()
        with postgresql_database() as url, opened(database_url=url, **bucket) as service:
            yield service


@on_both_databases
@pytest.mark.parametrize("empty", ["sqlite", "postgresql and a bucket"], indirect=True)
def test_a_restored_service_has_every_row_image_and_bundle(
    service, empty, file, admin, radiologist, fake_engine
):
    case = post_case(admin, [png(1), png(2)], patient_id="P-1", patient_name="Šárka 李")
    lesion = f"/api/v1/lesions/{case['lesions'][0]['id']}"
    radiologist.post(f"{lesion}/readings", json={"birads": "4A", "comment": "a\n'b'"})
    admin.post(f"{lesion}/pathology", json={"result": "benign"})
    fake_engine.decline = "not ultrasound"
    post_case(admin, [png(1)])
    admin.post("/api/v1/batches", files={"file": batch_of(["P-2"], seed=3)})
    bundle = service.settings.bundles_dir / "site-1" / "manifest.json"
    bundle.parent.mkdir(parents=True)
    bundle.write_text("{}")

    saved = write_backup(service, file)
    restored = restore_backup(empty, file)

    assert saved == restored
    assert (saved.cases, saved.images, saved.lost) == (2, 3, [])
    assert file.stat().st_mode & 0o077 == 0
    before = every_row(service)
    assert every_row(empty) == before
    assert all(before[table] for table in ("readings", "outcomes", "saliency_maps", "jobs"))
    assert [empty.store.read(image["sha256"]) for image in case["images"]] == [png(1), png(2)]
    assert (empty.settings.bundles_dir / "site-1" / "manifest.json").read_text() == "{}"

    # Numbering goes on, and the work that was waiting is done.
    with empty.database.write() as session:
        jobs.enqueue(session, "batch.score", "removed")
    assert assembly.job_runner(empty).run_due() == 2
    assert len(every_row(empty)["cases"]) == 3


def test_no_table_refers_to_itself():
    """Rows are copied table by table, in no order within a table."""
    for table in Base.metadata.sorted_tables:
        assert table not in {key.column.table for key in table.foreign_keys}


def test_a_case_erased_during_the_backup_is_not_in_it(service, file, admin, monkeypatch):
    post_case(admin, [png(1)])
    erased = post_case(admin, [png(2)])
    chunks = service.store.chunks

    def erase_first(digest):
        monkeypatch.undo()
        custody.erase_cases(service, by=Caller.system("test"), case_ids=[erased["id"]], reason="x")
        return chunks(digest)

    monkeypatch.setattr(service.store, "chunks", erase_first)
    saved = write_backup(service, file)
    assert (saved.cases, saved.images, saved.lost) == (1, 1, [])


def test_lost_and_damaged_images_are_listed_and_the_rest_saved(service, empty, file, admin):
    case = post_case(admin, [png(1), png(2), png(3)])
    lost, damaged, whole = (image["sha256"] for image in case["images"])
    service.store.delete(lost)
    with service.store.local(damaged) as path:
        path.write_bytes(b"rot")

    assert write_backup(service, file).lost == sorted([lost, damaged])
    restore_backup(empty, file)
    assert empty.store.read(whole) == png(3)


@pytest.mark.parametrize("damage", ["cut short", "flipped bit", "image removed", "another ZIP"])
def test_a_damaged_backup_restores_no_rows(service, empty, file, admin, damage):
    post_case(admin, [png(1)])
    write_backup(service, file)
    good = file.read_bytes()
    if damage == "cut short":
        file.write_bytes(good[:-100])
    elif damage == "flipped bit":
        file.write_bytes(good.replace(png(1), png(1)[:-1] + b"\x83"))
    elif damage == "image removed":
        file.write_bytes(good.replace(b"images/", b"imagez/"))
    else:
        zipfile.ZipFile(file, "w").close()

    with pytest.raises(InvalidInputError, match="damaged"):
        restore_backup(empty, file)
    assert not any(every_row(empty).values())

    file.write_bytes(good)
    assert restore_backup(empty, file).cases == 1


def test_nothing_is_ever_overwritten(service, file, admin):
    write_backup(service, file)
    with pytest.raises(ConflictError, match="already exists"):
        write_backup(service, file)
    with pytest.raises(ConflictError, match="already has users"):
        restore_backup(service, file)


def test_an_empty_service_is_taken_for_a_mistake(empty, file):
    with pytest.raises(InvalidInputError, match="SONOPINION_DATA_DIR"):
        write_backup(empty, file)
    assert not file.exists()
