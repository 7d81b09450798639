import logging

import pytest

from tests.faults.site import Site


@pytest.fixture(autouse=True)
def quiet_scanner(caplog):
    """It would log a traceback for each connection that a dead server refuses."""
    caplog.set_level(logging.CRITICAL, "pynetdicom")


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site.add_users()
