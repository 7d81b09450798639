"""A large record, quickly: some cases are made through the API, and their rows copied in SQL."""

import random
from contextlib import closing

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    create_engine,
    func,
    literal,
    literal_column,
    select,
)

from sonopinion.database import Base
from sonopinion.settings import Settings
from sonopinion.web.app import create_app
from tests.faults.site import Site
from tests.service import FakeEngine, client_for, png, post_case

ORIGINALS = 125
NAMES = ("Aoki", "Bauer", "Costa", "Diallo", "Evans", "Flores", "Gupta")

_TABLES = (
    *("cases", "images", "lesions", "opinions", "planes", "saliency_maps"),
    *("readings", "outcomes", "exposures", "access_log"),
)
_IDS = ("id", "case_id", "lesion_id", "opinion_id", "image_id", "plane_id")


def add_originals(site: Site) -> dict[Table, int]:
    """Most are read unaided and then aided; four in ten have an outcome. Gives the row counts."""
    rng = random.Random(0)
    engine = FakeEngine()
    app = create_app(Settings(**site.settings), engine)
    readers = [client_for(app, f"reader {number}", "radiologist") for number in range(5)]
    for number in range(ORIGINALS):
        reader = rng.choice(readers)
        engine.probability = rng.betavariate(1, 2.5)
        patient = {"patient_id": f"P{number:04}", "patient_name": rng.choice(NAMES)}
        case = post_case(reader, [png(number)], blind=True, accession=f"A{number}", **patient)
        lesion = f"/api/v1/lesions/{case['lesions'][0]['id']}"
        if rng.random() < 0.1:
            continue
        first, second = rng.choices(["2", "3", "4A", "4B", "4C", "5"], k=2)
        reader.post(f"{lesion}/readings", json={"birads": first, "signed": False})
        reader.post(f"{lesion}/reveal")
        reader.post(f"{lesion}/readings", json={"birads": second}).raise_for_status()
        if rng.random() < 0.45:
            result = "malignant" if rng.random() < engine.probability else "benign"
            reader.post(f"{lesion}/pathology", json={"result": result}).raise_for_status()
    with closing(app.state.service) as service, service.database.read() as session:
        tables = [Base.metadata.tables[name] for name in _TABLES]
        return {table: session.scalar(select(func.count()).select_from(table)) for table in tables}


def add_copies(site: Site, originals: dict[Table, int], numbers: range) -> None:
    """Each number makes one more copy of the originals, with other patients, on an earlier day."""
    engine = create_engine(Settings(**site.settings).database_address, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        for pragma in ("journal_mode=OFF", "synchronous=OFF", "cache_size=-500000"):
            connection.exec_driver_sql(f"PRAGMA {pragma}")
        for table, count in originals.items():
            _copy(connection, table, count, numbers)
    engine.dispose()


def _copy(connection: Connection, table: Table, count: int, numbers: range) -> None:
    originals = select(table).order_by(literal_column("rowid")).limit(count).subquery()
    for number in numbers:
        values = [_varied(column, number) for column in originals.columns]
        connection.execute(table.insert().from_select(table.columns.keys(), select(*values)))


def _varied(column: ColumnElement, number: int) -> ColumnElement:
    prefix = f"{random.Random(number).getrandbits(32):08x}"
    if column.name in (*_IDS, "patient_id", "accession", "search_text"):
        return literal(prefix) + column
    if column.name == "created_at":
        return func.strftime("%Y-%m-%d %H:%M:%f000", column, f"-{2 * number} days")
    return column
