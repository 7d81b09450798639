import re
from pathlib import Path

import pytest

from sonopinion.errors import InvalidInputError
from sonopinion.settings import Settings


def test_it_listens_on_loopback_by_default():
    assert Settings.load().base_url == "http://127.0.0.1:8000"


def test_options_win_over_the_environment(monkeypatch):
    monkeypatch.setenv("SONOPINION_PORT", "9000")
    monkeypatch.setenv("SONOPINION_HOST", "::1")
    assert Settings.load(port=None).base_url == "http://[::1]:9000"
    assert Settings.load(port=9001).port == 9001


def test_secrets_may_be_files(monkeypatch, tmp_path):
    (tmp_path / "sonopinion_database_url").write_text("postgresql://u:hidden@db/x\n")
    monkeypatch.setenv("SONOPINION_SECRETS_DIR", str(tmp_path))
    settings = Settings.load()
    assert settings.database_address == "postgresql://u:hidden@db/x"
    assert "hidden" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [("PORT", "eighty"), ("IDLE_MINUTES", "0"), ("TLS_KEY", "key.pem"), ("PUBLIC_URL", "ftp://x")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"SONOPINION_{name}", value)
    with pytest.raises(InvalidInputError, match=f"SONOPINION_{name}"):
        Settings.load()


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[1] / "docs" / "settings.md").read_text()
    listed = set(re.findall(r"`SONOPINION_(\w+)`", manual))
    assert {name.upper() for name in Settings.model_fields} <= listed
