import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.servers", "tests.service"]

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public images and DICOM files that lies beside the checkout."""
    if not (SHARED / "data").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def engine():
    """The shipped bundle, loaded once."""
    from sonopinion.engine.ensemble import Engine

    return Engine.load()


@pytest.fixture(scope="session")
def real_planes(shared):
    """A dozen lesions of both labels, from all three sites."""
    from sonopinion.tables.lesions import read_lesion_table

    return [row.load() for row in read_lesion_table(shared / "data/lesions.csv").rows[5::90]]
