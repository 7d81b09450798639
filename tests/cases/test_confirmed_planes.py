import numpy as np
from typer.testing import CliRunner

from sonopinion.cli.dataset import app as dataset
from sonopinion.imaging.decode import open_image
from sonopinion.tables.lesions import read_lesion_table
from tests.service import on_both_databases, png, post_case


@on_both_databases
def test_only_confirmed_lesions_become_a_table(
    admin, radiologist, settings, database_url, tmp_path, monkeypatch
):
    def confirm(result, basis="biopsy", **fields):
        case = post_case(admin, **fields)
        lesion = f"/api/v1/lesions/{case['lesions'][0]['id']}"
        radiologist.post(f"{lesion}/readings", json={"birads": "4A"})
        radiologist.post(f"{lesion}/reveal")
        radiologist.post(f"{lesion}/readings", json={"birads": "3"})
        assert admin.post(f"{lesion}/pathology", json={"result": result, "basis": basis}).is_success
        return case

    confirm("benign", patient_id="MRN-17")
    confirm("malignant", patient_id="MRN-17")
    confirm("malignant", patient_id="MRN-17", issuer="another hospital")
    confirm("high-risk")
    confirm("benign", "follow-up")
    admin.post(f"/api/v1/cases/{confirm('benign')['id']}/void", json={"reason": "wrong patient"})
    post_case(admin)

    monkeypatch.setenv("SONOPINION_DATA_DIR", str(settings.data_dir))
    monkeypatch.setenv("SONOPINION_DATABASE_URL", database_url)
    table = tmp_path / "out" / "lesions.csv"
    CliRunner().invoke(
        dataset, ["import", "--confirmed", "--out", str(table)], catch_exceptions=False
    )

    rows = read_lesion_table(table).rows
    assert [row.label for row in rows] == [0, 1, 1]
    assert rows[0].patient == rows[1].patient != rows[2].patient
    assert "MRN" not in table.read_text()
    assert (rows[0].cell("birads"), rows[0].cell("birads_aided")) == ("4A", "3")
    assert np.array_equal(rows[0].load().frame.grey, open_image(png(), "").frame().grey)
    log = admin.get("/api/v1/access-log").json()["items"]
    assert sum(entry["action"] == "exported" for entry in log) == 3
