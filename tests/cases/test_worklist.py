from sqlalchemy import update

from sonopinion.cases.tables import Case
from sonopinion.database import now
from tests.service import on_both_databases, post_case

pytestmark = on_both_databases


def found(client, **filters):
    rows = client.get("/api/v1/cases", params=filters).json()["items"]
    return [row["patient"]["id"] for row in rows]


def test_states_follow_the_work_without_hinting_at_unseen_opinions(
    admin, radiologist, second_radiologist
):
    post_case(admin, box=[], patient_id="bare")
    post_case(admin, patient_id="fresh")
    lesions = {}
    for patient, birads in (("differs", "3"), ("biopsy", "4B")):
        lesion_id = post_case(radiologist, patient_id=patient)["lesions"][0]["id"]
        lesions[patient] = f"/api/v1/lesions/{lesion_id}"
        radiologist.post(f"{lesions[patient]}/readings", json={"birads": birads})

    for client in (admin, radiologist):
        assert found(client, state="needs-boxes") == ["bare"]
        assert found(client, state="unread") == ["fresh"]
        assert found(client, state="read") == ["biopsy", "differs"]
        assert found(client, state="disagree") == ["differs"]
        assert found(client, state="awaiting-pathology") == ["biopsy"]

    assert found(second_radiologist, state="disagree") == []
    assert found(second_radiologist, state="awaiting-pathology") == []
    for row in second_radiologist.get("/api/v1/cases?state=read").json()["items"]:
        assert row["disagree"] is row["awaiting_pathology"] is row["my_birads"] is None

    for result, waiting in (("non-diagnostic", ["biopsy"]), ("benign", [])):
        admin.post(f"{lesions['biopsy']}/pathology", json={"result": result})
        assert found(admin, state="awaiting-pathology") == waiting
    radiologist.post(f"{lesions['differs']}/readings", json={"birads": "4A"})
    assert found(admin, state="disagree") == []


def test_search_and_filters(admin):
    post_case(admin, patient_id="P-1", issuer="North", patient_name="Müller, Éva", accession="A7")
    post_case(admin, patient_id="P_2", patient_name="Иванова")
    assert found(admin, q="eva MULLER") == found(admin, q="a7") == ["P-1"]
    assert found(admin, q="иванова") == found(admin, q="_") == ["P_2"]
    assert found(admin, q="%") == found(admin, patient_id="P-1", issuer="South") == []
    assert found(admin, patient_id="P-1", issuer="North") == found(admin, accession="A7") == ["P-1"]

    newest = admin.get("/api/v1/cases").json()["items"][0]["created_at"]
    assert (found(admin, since=newest), found(admin, until=newest)) == (["P_2"], ["P-1"])
    assert found(admin, since="2000-01-01", until="9999-01-01") == ["P_2", "P-1"]


def test_pages_neither_skip_nor_repeat_while_cases_arrive(service, admin):
    made = {post_case(admin, box=[])["id"] for _ in range(5)}
    with service.database.write() as session:
        session.execute(update(Case).values(created_at=now()))
    seen, cursor = [], ""
    while cursor is not None:
        page = admin.get("/api/v1/cases", params={"limit": 2, "cursor": cursor}).json()
        seen += [row["id"] for row in page["items"]]
        cursor = page["next_cursor"]
        post_case(admin, box=[])
    assert sorted(seen) == sorted(made)
