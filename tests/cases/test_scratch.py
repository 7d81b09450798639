import os
from pathlib import Path

from sonopinion.cases.scratch import remove_abandoned_scratch, scratch_folder


def test_only_old_scratch_folders_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    unrelated = tmp_path / "sonopinion-data"
    unrelated.mkdir()
    with scratch_folder() as old, scratch_folder() as in_use:
        Path(old, "0").write_bytes(b"pixels")
        for folder in (old, unrelated):
            os.utime(folder, (0, 0))
        remove_abandoned_scratch()
        assert set(tmp_path.iterdir()) == {unrelated, Path(in_use)}
