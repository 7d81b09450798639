import hashlib
import io
import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from sonopinion.cases.store import FolderStore, open_store
from sonopinion.cases.store.copies import LocalCopies
from sonopinion.errors import InvalidInputError, NotFoundError, UnavailableError
from sonopinion.settings import Settings
from tests.servers import free_ports

UNKNOWN = "0" * 64


@pytest.fixture(params=["folder", "bucket"])
def store(request, tmp_path):
    bucket = request.getfixturevalue("seaweed").empty_bucket() if request.param == "bucket" else {}
    return open_store(Settings(data_dir=tmp_path, **bucket))


def test_bytes_files_and_streams_are_named_by_their_content(store, tmp_path):
    content = os.urandom(3_000_000)
    path = tmp_path / "loop.dcm"
    path.write_bytes(content)
    read_already = io.BytesIO(content)
    read_already.read()

    (stored,) = {store.put(source) for source in (content, path, read_already)}

    assert (stored.digest, stored.size) == (hashlib.sha256(content).hexdigest(), len(content))
    assert store.read(stored.digest) == content
    with store.local(stored.digest) as local:
        assert local.read_bytes() == content


def test_a_large_file_is_never_held_in_memory(store, tmp_path):
    path = tmp_path / "loop.dcm"
    path.write_bytes(os.urandom(1 << 20) * 48)
    store.read(store.put(b"the first call loads code").digest)

    tracemalloc.start()
    try:
        stored = store.put(path)
        streamed = sum(map(len, store.chunks(stored.digest)))
        with store.local(stored.digest) as local:
            copied = local.stat().st_size
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert streamed == copied == 48 << 20
    assert peak < 12 << 20


def test_writers_of_the_same_image_do_not_disturb_each_other(store):
    content = os.urandom(500_000)
    with ThreadPoolExecutor(8) as pool:
        read_back = pool.map(lambda _: store.read(store.put(content).digest), range(16))
    assert set(read_back) == {content}


def test_deleting_leaves_no_copy(store, tmp_path):
    digest = store.put(b"an image").digest
    with store.local(digest):
        pass

    store.delete(digest)
    store.delete(digest)

    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    with pytest.raises(NotFoundError):
        store.read(digest)


@pytest.mark.parametrize("digest", [UNKNOWN, "../sonopinion.db", ""])
def test_an_unknown_digest_is_not_found_before_streaming_starts(store, digest):
    with pytest.raises(NotFoundError):
        store.chunks(digest)
    with pytest.raises(NotFoundError), store.local(digest):
        pass


def test_a_folder_that_has_gone_is_unavailable_rather_than_empty(tmp_path):
    store = FolderStore(tmp_path / "images")
    digest = store.put(b"an image").digest
    (tmp_path / "images").rename(tmp_path / "unmounted")

    for action in (store.check, lambda: store.read(digest), lambda: store.put(b"another")):
        with pytest.raises(UnavailableError):
            action()


def test_a_bucket_that_is_unreachable_absent_or_locked_is_unavailable(seaweed, tmp_path):
    bucket = seaweed.empty_bucket()
    faults = [
        {"s3_endpoint": f"http://127.0.0.1:{free_ports(1)[0]}"},
        {"s3_bucket": "absent"},
        {"s3_secret_key": "wrong"},
    ]
    for fault in faults:
        with pytest.raises(UnavailableError):
            open_store(Settings(data_dir=tmp_path, **bucket | fault)).check()


def test_a_damaged_object_is_never_decoded(seaweed, tmp_path):
    bucket = seaweed.empty_bucket()
    store = open_store(Settings(data_dir=tmp_path, **bucket))
    digest = store.put(b"an image").digest
    key = f"{digest[:2]}/{digest}"
    seaweed.client.put_object(Bucket=bucket["s3_bucket"], Key=key, Body=b"an imagf")

    with pytest.raises(UnavailableError, match="damaged"), store.local(digest):
        pass


def test_a_bucket_needs_its_keys_given(tmp_path):
    settings = Settings(data_dir=tmp_path, s3_bucket="images", s3_endpoint="http://127.0.0.1:9")
    with pytest.raises(InvalidInputError, match="SONOPINION_S3_SECRET_KEY"):
        open_store(settings)


def test_local_copies_are_reused_bounded_and_kept_while_in_use(tmp_path):
    downloads = []

    def download(digest, file):
        downloads.append(digest)
        file.write(b"x" * 100)

    copies = LocalCopies(tmp_path, download, keep_bytes=250)
    with copies.of("a") as in_use:
        for digest in "bbcd":
            with copies.of(digest):
                pass
        assert in_use.exists()

    assert downloads == list("abcd")
    assert len(list(tmp_path.iterdir())) == 2
