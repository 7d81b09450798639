import io
import json

import pytest
from openpyxl import Workbook

from tests.service import on_both_databases, post_case


@pytest.fixture
def lesions(admin):
    """Patient 007's one lesion under A1, and patient 8's left and right ones under A2."""
    sides = [
        {"planes": [{"image": 0, "box": [x, 30, 50, 40]}], "side": side}
        for x, side in [(10, "left"), (100, "right")]
    ]
    one = post_case(admin, patient_id="007", accession="A1")
    two = post_case(admin, patient_id="8", accession="A2", lesions=json.dumps(sides))
    return [lesion["id"] for lesion in one["lesions"] + two["lesions"]]


def send(client, table, **params):
    content = table.encode() if isinstance(table, str) else table
    files = {"table": ("outcomes.csv", content)}
    return client.post("/api/v1/imports/outcomes", files=files, params=params)


def recorded(client, lesions):
    outcomes = (client.get(f"/api/v1/lesions/{each}").json()["pathology"] for each in lesions)
    return [each and (each["result"], each["diagnosis"], each["basis"]) for each in outcomes]


def workbook(*rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "table",
    [
        "accession,side,result,diagnosis,basis\n"
        "A1,,benign,Fibroadénome,follow-up\nA2,right,high-risk,,\n",
        "Pathology, March\r\n\r\nPatient ID;Side;Outcome;Diagnosis;Basis\r\n"
        "007;;B;Fibroadénome;Follow up\r\n;;;;\r\n8;R;High risk;;\r\n".encode("cp1252"),
        workbook(
            ["Accession number", "Lesion", "Result", "Diagnosis", "Basis"],
            ["A1", None, "Benign ", "Fibroadénome", "FOLLOW-UP"],
            ["A2", 2, "high_risk", None, None],
        ),
    ],
    ids=["clean", "from a French spreadsheet", "xlsx"],
)
def test_a_table_as_people_save_it(integration, lesions, table):
    assert len(send(integration, table, dry_run=True).json()["changes"]) == 2
    assert recorded(integration, lesions) == [None] * 3

    assert send(integration, table).status_code == 200
    expected = [("benign", "Fibroadénome", "follow-up"), None, ("high-risk", "", None)]
    assert recorded(integration, lesions) == expected
    assert send(integration, table).json() == {"changes": [], "unchanged": 2, "blank": 0}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("A2,,,benign", "2 lesions fit the accession 'A2'"),
        ("A3,,,benign", "no lesion in the record has the accession 'A3'"),
        (",7,,benign", "no lesion in the record has the patient ID '7'"),
        ("A2,007,left,benign", "doesn't fit the accession 'A2'"),
        ("A1,,,malignant", "row 2 is for the same lesion"),
        ("A2,,left,probably benign", "must be one of benign, malignant, high-risk"),
        ("A2,,both,benign", "must be one of left, right"),
        (",,left,benign", "it needs a lesion id"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_recorded(admin, lesions, row, cause):
    response = send(admin, f"accession,patient_id,side,result\nA1,,,benign\n{row}\n")
    assert response.status_code == 422
    assert "row 3: " in response.json()["detail"]
    assert cause in response.json()["detail"]
    assert recorded(admin, lesions) == [None] * 3


def test_one_id_under_two_issuers_is_two_patients(admin):
    cases = [post_case(admin, patient_id="1", issuer=issuer) for issuer in ("NORTH", "SOUTH")]
    assert send(admin, "patient_id,result\n1,benign\n").status_code == 422
    assert send(admin, "patient_id,issuer,result\n1,SOUTH,benign\n").status_code == 200
    lesions = [case["lesions"][0]["id"] for case in cases]
    assert recorded(admin, lesions) == [None, ("benign", "", None)]


@on_both_databases
def test_the_export_can_be_corrected_and_imported(admin, lesions):
    send(admin, f"lesion,result,diagnosis\n{lesions[0]},benign,=cyst\n{lesions[1]},benign,Cyst\n")
    table = admin.get("/api/v1/exports/lesions.csv").text
    table = table.replace("benign,Cyst", "malignant,DCIS").replace(",007,", ",7,")

    reply = send(admin, table).json()
    assert [change["effect"] for change in reply["changes"]] == ["replaces"]
    assert (reply["unchanged"], reply["blank"]) == (1, 1)
    assert recorded(admin, lesions) == [
        ("benign", "=cyst", None),
        ("malignant", "DCIS", None),
        None,
    ]
