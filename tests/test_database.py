import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from sonopinion import assembly
from sonopinion.accounts.tables import User
from sonopinion.accounts.users import add_user
from sonopinion.database import Base, Database
from sonopinion.errors import ConflictError, InvalidInputError, UnavailableError
from sonopinion.settings import Settings
from tests.service import on_both_databases, postgresql_database

MIGRATE_ON_SIGNAL = """
import sys, alembic.command
from sonopinion.database import Database
database = Database(sys.argv[1])
print("ready", flush=True)
input()
database.migrate()
"""


@pytest.fixture
def database(settings):
    with closing(assembly.open_database(settings)) as database:
        yield database


@on_both_databases
def test_migrations_make_the_tables_that_the_models_declare(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def migrate_in_three_processes(url):
    command = [sys.executable, "-c", MIGRATE_ON_SIGNAL, url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    replicas = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for replica in replicas:
        replica.stdout.readline()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda replica: replica.communicate("\n", timeout=120), replicas))
    assert [replica.returncode for replica in replicas] == [0, 0, 0]


def test_processes_may_create_a_sqlite_database_at_once(tmp_path):
    migrate_in_three_processes(f"sqlite:///{tmp_path}/new.db")


def test_replicas_may_migrate_postgresql_at_once():
    with postgresql_database() as url:
        migrate_in_three_processes(url)


@on_both_databases
def test_a_failed_transaction_leaves_nothing(database):
    with pytest.raises(ZeroDivisionError), database.write() as session:
        add_user(session, name="ada", role="admin")
        raise ZeroDivisionError
    with database.read() as session:
        assert session.scalars(select(User)).all() == []


@on_both_databases
def test_times_come_back_in_utc(database):
    moment = datetime(2027, 1, 4, 12, 0, 0, 123456, timezone(timedelta(hours=9)))
    with database.write() as session:
        add_user(session, name="ada", role="admin").created_at = moment
    stored = database.first(select(User.created_at)).created_at
    assert (stored, stored.tzinfo) == (moment, UTC)


def test_sqlite_syncs_every_commit(database):
    assert database.first(text("PRAGMA synchronous"))[0] == 2
    assert database.first(text("PRAGMA foreign_keys"))[0] == 1


def test_a_newer_schema_is_refused(database):
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="doesn't know the database's schema"):
        database.migrate()


def test_a_data_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "Brüste 100%? #1"
    assembly.open_database(Settings(data_dir=folder)).close()
    assert (folder / "sonopinion.db").stat().st_size > 0
    assert (folder / "sonopinion.db").stat().st_mode & 0o077 == 0
    assert folder.stat().st_mode & 0o077 == 0


def test_a_database_that_cannot_be_opened_is_named_at_start(tmp_path):
    with pytest.raises(UnavailableError, match="unable to open"):
        Database(f"sqlite:///{tmp_path}/absent/x.db").migrate()


@pytest.mark.parametrize("url", ["mysql://u:secret@db/x", "secret", "sqlite://"])
def test_other_urls_are_refused_without_repeating_them(url):
    with pytest.raises(InvalidInputError, match="must be sqlite") as refusal:
        Database(url)
    assert "secret" not in str(refusal.value)
