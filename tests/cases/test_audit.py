import csv
import io
import json

import pytest
from typer.testing import CliRunner

from sonopinion.cases.audit import export
from sonopinion.cli.main import app as cli
from sonopinion.stats.performance import MEASURES, RATES
from tests.made_up_record import START, MadeUpRecord
from tests.service import on_both_databases, post_case

pytestmark = on_both_databases


def audit(client, **params):
    response = client.get("/api/v1/audit", params=params)
    assert response.status_code == 200, response.text
    return response.json()


def exported(admin, **params):
    table = admin.get("/api/v1/exports/lesions.csv", params=params)
    return list(csv.DictReader(io.StringIO(table.text, newline="")))


def counted(share):
    return share["count"], share["total"]


def test_the_figures_equal_stats_on_the_export(
    service, admin, radiologist, second_radiologist, tmp_path, monkeypatch
):
    monkeypatch.setattr(export, "_BATCH", 70)
    with MadeUpRecord(service.database) as record:
        record.add_practice(200, [radiologist.caller, second_radiologist.caller])
    table = tmp_path / "lesions.csv"
    table.write_bytes(admin.get("/api/v1/exports/lesions.csv").content)
    figures = audit(admin)

    by_column = {name: figures["model"][name] for name in ("probability", "category", "suspicious")}
    for reader in figures["readers"]:
        by_column[f"birads_signed {reader['name']}"] = reader["signed"]
        for call in ("unaided", "method_one", "method_two"):
            by_column[f"birads_{call} {reader['name']}"] = reader["comparison"][call]["performance"]
    assert len(by_column) == 11
    for column, shown in by_column.items():
        arguments = ["stats", str(table), "--truth", "result", "--score", column, "--json"]
        stats = json.loads(CliRunner().invoke(cli, arguments, catch_exceptions=False).stdout)
        assert stats["intervals"] == "bootstrap over patients"
        assert stats["confusion"] == shown["confusion"]
        for measure in MEASURES:
            for end in ("value", "low", "high"):
                assert shown[measure][end] == pytest.approx(stats[measure][end]), (column, measure)
        if column == "probability":
            assert figures["model"]["calibration"]["brier"] == pytest.approx(stats["brier"])

    sensitivity = figures["model"]["probability"]["sensitivity"]["value"]
    assert f"{sensitivity:.1%}" in admin.get("/audit").text


def test_biopsies_yield_and_overrides_by_hand(service, admin, radiologist):
    reader = radiologist.caller
    with MadeUpRecord(service.database) as record:
        for probability, unaided, aided, result, basis in [
            (0.02, "4A", "3", "benign", "follow-up"),  # a benign biopsy avoided
            (0.02, "4A", "4A", "benign", "biopsy"),  # overridden, wrongly
            (0.02, "4B", "3", "malignant", "surgery"),  # a cancer missed
            (0.02, "4A", "3", None, None),
            (0.80, "3", "4C", "malignant", "biopsy"),  # a cancer gained
            (0.80, "3", "3", "benign", "follow-up"),  # overridden, rightly
            (0.80, "5", "5", None, None),
            (0.20, "4B", "4B", "high-risk", "biopsy"),
            (0.20, "4B", "4B", "benign", "follow-up"),  # recommended, but never performed
        ]:
            record.add(probability, result, calls=[(reader, unaided, aided)], basis=basis)
    figures = audit(admin)

    real, suggested = figures["effects"]["method_two"], figures["effects"]["suggested_steps"]
    assert counted(real["benign_biopsies_avoided"]) == (1, 3)
    assert counted(real["cancers_missed"]) == (1, 1)
    assert counted(real["cancers_gained"]) == (1, 1)
    assert counted(real["benign_biopsies_added"]) == (0, 1)
    assert real["unconfirmed_avoided"] == 1
    assert counted(suggested["benign_biopsies_avoided"]) == (2, 3)
    assert counted(suggested["cancers_missed"]) == (0, 1)
    assert counted(suggested["benign_biopsies_added"]) == (1, 1)

    [own] = figures["readers"]
    assert counted(own["biopsies"]["ppv2"]) == (1, 5)
    assert counted(own["biopsies"]["ppv3"]) == (1, 3)
    assert own["biopsies"]["outstanding"] == 1
    assert counted(own["overrides"]["other_category"]) == (3, 9)
    assert counted(own["overrides"]["other_advice"]) == (2, 9)
    assert counted(own["overrides"]["reader_right"]) == (1, 2)
    assert counted(own["overrides"]["changed_mind"]) == (4, 9)
    assert counted(figures["model"]["benign_biopsies_ruled_out"]) == (1, 1)
    assert counted(figures["model"]["cancers_ruled_out"]) == (1, 2)
    assert "Too few outcomes" in admin.get("/audit").text


def test_drift_and_the_period(service, admin):
    with MadeUpRecord(service.database) as record:
        record.add(0.9, "malignant", day=0, scanner="B")
        record.add(0.1, "benign", day=30, scanner="B")
        record.add(None, day=31, scanner="<i>A</i>")
        record.add(0.1, "malignant", day=40)
    figures = audit(admin)
    january, february = figures["by_month"]
    assert (january["name"], january["auc"]["value"], january["too_few"]) == ("2025-01", 1, True)
    assert counted(february["declined"]) == (1, 2)
    assert counted(february["sensitivity"]) == (0, 1)
    assert [scanner["name"] for scanner in figures["by_scanner"]] == ["", "<i>A</i>", "B"]
    assert "<i>A" not in admin.get("/audit").text

    period = {"since": "2025-01-31", "until": "2025-02-01"}
    assert audit(admin, **period)["counts"]["lesions"] == len(exported(admin, **period)) == 2
    assert admin.get("/audit?since=&until=").status_code == 200
    assert admin.get("/api/v1/audit?since=2025-02-01&until=2025-01-01").status_code == 422


def test_only_clinical_lesions_count(service, admin):
    assert "No lesions to audit yet" in admin.get("/audit").text
    assert all(audit(admin)["model"]["probability"][rate]["value"] is None for rate in RATES)
    with MadeUpRecord(service.database) as record:
        kept = record.add(0.9, "malignant")
        record.add(0.9, "malignant", origin="sample")
        record.add(0.9, "malignant", origin="study")
        record.add(0.9, "malignant", voided_at=START)
    admin.delete(f"/api/v1/lesions/{post_case(admin)['lesions'][0]['id']}")
    assert audit(admin)["counts"]["lesions"] == 1
    assert [row["lesion"] for row in exported(admin)] == [kept]


def test_a_reader_learns_nothing_of_an_opinion_not_yet_seen(admin, radiologist, second_radiologist):
    lesion = f"/api/v1/lesions/{post_case(admin, patient_id='1')['lesions'][0]['id']}"
    before = audit(radiologist), radiologist.get("/audit").text
    second_radiologist.post(f"{lesion}/readings", json={"birads": "5"})
    second_radiologist.get(lesion)
    admin.post(f"{lesion}/pathology", json={"result": "malignant"})

    assert (audit(radiologist), radiologist.get("/audit").text) == before
    assert before[0]["counts"]["lesions"] == 0
    assert audit(second_radiologist)["counts"]["malignant"] == 1
    assert radiologist.post(f"{lesion}/readings", json={"birads": "3"}).json()["unaided"]


def test_a_reader_is_given_only_the_declined_lesions_that_they_read(service, radiologist):
    with MadeUpRecord(service.database) as record:
        record.add(None)
        record.add(None, calls=[(radiologist.caller, "3", None)])
    assert audit(radiologist)["counts"]["declined"] == 1


def test_a_call_made_with_the_outcome_on_view_is_left_out(admin, radiologist, second_radiologist):
    lesion = f"/api/v1/lesions/{post_case(admin)['lesions'][0]['id']}"
    second_radiologist.post(f"{lesion}/pathology", json={"result": "malignant"})
    second_radiologist.post(f"{lesion}/readings", json={"birads": "5"})
    radiologist.post(f"{lesion}/readings", json={"birads": "2", "signed": False})
    radiologist.post(f"{lesion}/readings", json={"birads": "3", "signed": False})
    radiologist.get(lesion)
    radiologist.post(f"{lesion}/readings", json={"birads": "5"})

    figures = audit(admin)
    assert figures["counts"]["informed_readings"] == 2
    assert [reader["name"] for reader in figures["readers"]] == ["reader1"]
    [row] = exported(admin)
    assert (row["birads_unaided reader1"], row["birads_method_one reader1"]) == ("3", "4A")
    assert row["birads_signed reader1"] == row["birads_unaided reader2"] == ""
    assert "reader1: 5 (aided, signed)" in row["readings"]


def test_the_export_is_inert_logged_and_for_administrators(admin, radiologist, integration):
    case = post_case(admin, patient_id="=1+1", accession="@SUM(A1)")
    lesion = f"/api/v1/lesions/{case['lesions'][0]['id']}"
    comment = '=HYPERLINK("x"),\nnext line'
    radiologist.post(f"{lesion}/readings", json={"birads": "4A", "comment": comment})
    admin.post(f"{lesion}/pathology", json={"result": "benign", "diagnosis": "-cmd|' /C calc'"})

    [row] = exported(admin)
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in row.values())
    assert row["comments"] == f"reader1: {comment}"
    assert (row["probability"], row["birads"], row["result"]) == ("0.83", "4A", "benign")
    [latest, *_] = admin.get("/api/v1/access-log", params={"case_id": case["id"]}).json()["items"]
    assert (latest["user"], latest["action"]) == ("admin", "exported")
    for client in (radiologist, integration):
        assert client.get("/api/v1/exports/lesions.csv").status_code == 403
