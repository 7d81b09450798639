import io
from datetime import datetime

import openpyxl
import pytest

from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.tables import sheet as sheets
from sonopinion.tables.labels import parse_label
from sonopinion.tables.sheet import read_sheet

CLEAN = "patient id,score,site\n007,0.25,Zürich\n012,1286.5,Köln\n"
EXPECTED = [("007", 0.25, "Zürich"), ("012", 1286.5, "Köln")]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def workbook(*worksheets):
    book = openpyxl.Workbook()
    for rows in worksheets:
        worksheet = book.create_sheet()
        for row in rows:
            worksheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def read(data):
    data = data.encode() if isinstance(data, str) else data
    sheet = read_sheet(data, "t.csv", required=[("patient", "patient_id"), "score"])
    return [
        (sheet.text(row, "patient_id"), sheet.number(row, "score"), sheet.text(row, "site"))
        for row in sheet.rows
    ]


def scores(delimiter, *values):
    rows = [f'p{delimiter}"{value}"' for value in values]
    return [score for _, score, _ in read("\n".join([f"patient{delimiter}score", *rows]))]


AS_SAVED = {
    "clean": CLEAN,
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "excel on windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "excel's unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "separator line": "sep=;\n" + EUROPEAN,
    "title rows": "Audit, spring;;\n;;\n" + EUROPEAN,
    "other letter case": CLEAN.replace("patient id,score", "Patient-ID , SCORE"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "blank columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "quoted decimal commas": CLEAN.replace("0.25", '"0,25"').replace("1286.5", '"1286,5"'),
    "percent and thousands": EUROPEAN.replace("0,25", "25 %").replace("1286", "1.286"),
    "full-width digits": CLEAN.replace("25", "\uff12\uff15").replace(".", "\uff0e"),
    "units and totals": CLEAN.replace("site\n", "site\n,(mm),\n") + "Total,1286.75,\n",
    "two tables joined": CLEAN.replace("012", "\ufeffpatient id,score,site\n012"),
    "xlsx": workbook([["Notes"]], [["Audit"], [], ["Patient ID", "Score", "Site"], *EXPECTED]),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(form):
    assert read(AS_SAVED[form]) == EXPECTED


def test_a_workbook_gives_whole_numbers_and_dates_as_they_look():
    day = datetime.fromisoformat("2024-03-05")
    assert read(workbook([["patient id", "score", "site"], [12.0, 3, day]])) == [
        ("12", 3, "2024-03-05")
    ]


def test_three_digits_after_a_mark_are_settled_by_the_table_or_refused():
    assert scores(",", "1.234") == scores(";", "1,234") == [1.234]
    assert scores(",", "1,234", "0,5") == scores(";", "1.234", "0.5") == [1.234, 0.5]
    assert scores(",", "1,234", "0.5") == scores(";", "1.234", "0,5") == [1234, 0.5]
    assert read('patient id,score,site\np,"1,234",0.5') == [("p", 1234, "0.5")]
    for delimiter, value in [(",", "1,234"), (";", "1.234")]:
        with pytest.raises(InvalidInputError, match=r"row 2: score .* a decimal or a thousand"):
            scores(delimiter, value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "t.csv: the table is empty"),
        ("Title\npatient,site\n1,a", r"no column called score \(found: patient, site\)"),
        ("patient,score,Score\n1,2,3", "more than one column is called 'score'"),
        ("Title\n\npatient,score\n1,NaN", "t.csv, row 4: score 'NaN' is not a number"),
        ("patient,score\n1,1e999", "row 2: score '1e999' is not a number"),
        ("patient,score\n1,", "row 2: score is empty"),
        ("patient,score\n1,0,25", "row 2: more cells than the header"),
        ('patient,score\n1,2\n"2,3\n4,5\n', "row 3: a quotation mark"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "save it as plain xlsx or CSV"),
        (workbook([["patient", "score"]])[:-40], "a damaged one"),
        (bytes(range(256)) * 9, "t.csv: "),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_named_with_its_cause(data, message):
    with pytest.raises(InvalidInputError, match=message):
        read(data)


@pytest.mark.parametrize("limit", ["MAX_TABLE_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(sheets, limit, 2)
    with pytest.raises(TooLargeError):
        read(CLEAN)


def test_labels_as_people_write_them():
    assert {parse_label(text) for text in ("Benign", " BENIGN.", "b", "0", "0,0", "no")} == {0}
    assert {parse_label(text) for text in ("malignant", "M", "1", "1.0", "TRUE")} == {1}
    assert {parse_label(text) for text in ("", "normal", "2", "not malignant", "benign?")} == {None}
