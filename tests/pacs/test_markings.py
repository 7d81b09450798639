"""Boxes that arrive in presentation states and reports."""

import numpy as np
import pytest
from pydicom import uid

from sonopinion.pacs.shapes.presentation import presentation_shapes
from sonopinion.pacs.shapes.shape import carries
from tests.imaging.dicoms import speckle
from tests.pacs.drawings import (
    annotation,
    boxed,
    caption,
    graphic,
    item,
    measurement_report,
    presentation_state,
    rectangle,
    reference,
)
from tests.pacs.helpers import BOX, boxes_of, cases, later, study, traffic
from tests.service import on_both_databases

OTHER_BOX = [80, 10, 30, 25]
[IMAGE] = study(1)
SQUARE = rectangle(10, 10, 20, 20)
ARROW = [(60, 60), (90, 80), (84, 80), (90, 80), (88, 74), (90, 80), (60, 60)]


@pytest.fixture
def settle(jobs, admin):
    def quiet():
        jobs.run_due(later())
        [case] = cases(admin)
        return case

    return quiet


def found(*annotations, **more):
    shapes = presentation_shapes(presentation_state(IMAGE, annotations, **more))
    return [shape.bounds for shape in shapes if carries(shape.label, ["lesion"])]


@pytest.mark.parametrize(
    ("kind", "points", "bounds"),
    [
        ("POLYLINE", SQUARE, [10, 10, 30, 30]),
        ("INTERPOLATED", [(10, 20), (20, 10), (34, 20), (20, 30), (10, 20)], [10, 10, 34, 30]),
        ("CIRCLE", [(40, 40), (43, 44)], [35, 35, 45, 45]),
        ("ELLIPSE", [(20, 40), (60, 40), (40, 30), (40, 50)], [20, 30, 60, 50]),
        ("ELLIPSE", [(24, 28), (56, 52), (43, 36), (37, 44)], [23.72, 27.35, 56.28, 52.65]),
    ],
)
def test_closed_shapes_give_their_tight_box(kind, points, bounds):
    [box] = found(annotation(IMAGE, [graphic(points, kind, TrackingID="Lesion")]))
    assert box == pytest.approx(bounds, abs=0.01)


NOT_BOXES = {
    "caliper": [(10, 10), (40, 30)],
    "open outline": [*SQUARE[:-1], (10, 12)],
    "arrow": ARROW,
    "arrowhead": [(10, 10), (20, 10), (15, 20), (10, 10)],
    "block arrow": [(0, 8), (20, 8), (20, 2), (30, 12), (20, 22), (20, 16), (0, 16), (0, 8)],
    "cross": [(10, 20), (30, 20), (20, 20), (20, 10), (20, 30), (20, 20), (10, 20)],
    "not a number": [*SQUARE[:2], (np.nan, 30), *SQUARE[3:]],
}


@pytest.mark.parametrize("name", NOT_BOXES)
def test_arrows_and_calipers_never_count_even_with_the_label(name):
    assert found(annotation(IMAGE, [graphic(NOT_BOXES[name], TrackingID="Lesion")])) == []


def test_a_closed_part_of_a_compound_arrow_does_not_count():
    part = graphic(SQUARE, TrackingID="Lesion", CompoundGraphicInstanceID=1)
    for kind, count in [("ARROW", 0), ("RULER", 0), ("RECTANGLE", 1)]:
        compound = item(CompoundGraphicInstanceID=1, CompoundGraphicType=kind)
        assert len(found(annotation(IMAGE, [part], CompoundGraphicSequence=[compound]))) == count


@pytest.mark.parametrize(
    ("label", "counts"),
    [
        ("Lesion", True),
        (" LESION_2", True),
        ("lesion3", True),
        ("Lesions", False),
        ("No lesion", False),
    ],
)
def test_the_label_must_begin_with_a_configured_word(label, counts):
    assert bool(found(boxed(IMAGE, BOX, label))) == counts


def test_a_label_may_be_a_text_a_group_or_a_layer():
    group = item(GraphicGroupID=4, GraphicGroupLabel="Lesion 1")
    assert found(annotation(IMAGE, [graphic(SQUARE)], [caption("Lesion 1\n12 mm", 10, 5)]))
    assert found(
        annotation(IMAGE, [graphic(SQUARE, GraphicGroupID=4)]), GraphicGroupSequence=[group]
    )
    assert found(annotation(IMAGE, [graphic(SQUARE)], layer="LESION"))
    assert not found(annotation(IMAGE, [graphic(SQUARE)]))
    assert not found(annotation(IMAGE, [graphic(SQUARE)], [caption("Rib", 10, 5)], layer="LESION"))


def test_a_text_beside_an_arrow_does_not_label_a_shape_elsewhere():
    drawing = [graphic(SQUARE), graphic(ARROW)]
    assert not found(annotation(IMAGE, drawing, [caption("Lesion", 58, 58)]))
    assert found(annotation(IMAGE, drawing, [caption("Lesion", 12, 8)])) == [[10, 10, 30, 30]]


def test_display_units_are_fractions_of_the_displayed_area():
    area = item(
        DisplayedAreaTopLeftHandCorner=[21, 11], DisplayedAreaBottomRightHandCorner=[120, 90]
    )
    drawn = annotation(
        IMAGE, [graphic(rectangle(0.25, 0.5, 0.5, 0.25), units="DISPLAY")], layer="LESION"
    )
    assert found(drawn, DisplayedAreaSelectionSequence=[area]) == [[45, 50, 95, 70]]
    assert found(drawn, DisplayedAreaSelectionSequence=[area], ImageRotation=90) == [None]


def test_an_annotation_that_names_no_image_is_on_those_of_its_state():
    drawn = boxed(IMAGE, BOX)
    del drawn.ReferencedImageSequence
    series = item(ReferencedImageSequence=[reference(IMAGE)])
    assert found(drawn, ReferencedSeriesSequence=[series]) == [[20, 30, 70, 70]]


@on_both_databases
def test_boxes_are_scored_once_the_study_is_quiet(arrive, admin, jobs, fake_engine):
    rules = {"labels": ["Tumor"], "quiet_seconds": 120}
    admin.put("/api/v1/pacs/receiving", json=rules).raise_for_status()
    first, second = study()
    drawn = [
        boxed(first, BOX, "tumor a"),
        boxed(second, OTHER_BOX, "Tumor A"),
        boxed(first, OTHER_BOX),
    ]
    arrive(presentation_state(first, drawn), first)
    [case] = cases(admin)
    due = traffic(admin, case["id"])["boxes"]["next_try_at"]
    arrive(second)
    assert traffic(admin, case["id"])["boxes"]["next_try_at"] > due
    assert jobs.run_due(later(minutes=1)) == 0

    assert jobs.run_due(later(minutes=3)) == 1
    [lesion] = cases(admin)[0]["lesions"]
    assert boxes_of(lesion) == [(0, BOX), (1, OTHER_BOX)]
    assert len(fake_engine.assessed) == 1


def test_a_report_groups_its_regions_by_tracking_uid(arrive, settle):
    first, second = study()
    one, another = uid.generate_uid(), uid.generate_uid()
    regions = [
        (first, "Lesion", one, "POLYLINE", rectangle(*BOX)),
        (second, "Lesion", one, "CIRCLE", [(50, 50), (60, 50)]),
        (second, "Lesion", another, "POLYLINE", rectangle(*OTHER_BOX)),
        (second, "Lesion length", uid.generate_uid(), "POLYLINE", [(1, 1), (30, 30)]),
        (second, "Fat", uid.generate_uid(), "POLYLINE", SQUARE),
    ]
    arrive(first, second, measurement_report(regions))
    lesions = [boxes_of(lesion) for lesion in settle()["lesions"]]
    assert lesions == [[(0, BOX), (1, [40, 40, 20, 20])], [(1, OTHER_BOX)]]


@pytest.mark.parametrize(("label", "planes"), [("Lesion", [1, 1]), ("Lesion 1", [2])])
def test_two_shapes_on_one_picture_are_one_lesion_only_if_numbered_alike(
    label, planes, arrive, settle
):
    arrive(
        IMAGE, presentation_state(IMAGE, [boxed(IMAGE, BOX, label), boxed(IMAGE, OTHER_BOX, label)])
    )
    assert [len(lesion["planes"]) for lesion in settle()["lesions"]] == planes


def test_a_later_drawing_replaces_a_box_and_a_repeat_undoes_nothing(arrive, settle, admin):
    first, second = study()
    old = presentation_state(first, [boxed(first, BOX), boxed(second, BOX)], time="090000")
    new = presentation_state(first, [boxed(first, OTHER_BOX)], time="100000")
    arrive(first, second, new, old)
    [lesion] = settle()["lesions"]
    assert boxes_of(lesion) == [(0, OTHER_BOX), (1, BOX)]

    correction = {"planes": [{"image": 0, "box": [1, 1, 40, 40]}]}
    admin.patch(f"/api/v1/lesions/{lesion['id']}", json=correction).raise_for_status()
    arrive(first, second, old, new)
    [lesion] = settle()["lesions"]
    assert boxes_of(lesion) == [(0, [1, 1, 40, 40])]

    arrive(presentation_state(first, [boxed(second, OTHER_BOX)], time="110000"))
    [lesion] = settle()["lesions"]
    assert boxes_of(lesion) == [(0, OTHER_BOX), (1, OTHER_BOX)]


def test_a_lesion_waits_for_all_of_its_images(arrive, settle, admin):
    first, second = study()
    arrive(first, presentation_state(first, [boxed(first, BOX), boxed(second, BOX)]))
    case = settle()
    assert case["lesions"] == []
    assert "has not arrived" in traffic(admin, case["id"])["boxes"]["error"]
    arrive(second)
    assert len(settle()["lesions"][0]["planes"]) == 2
    assert traffic(admin, case["id"])["boxes"]["state"] == "done"


def test_a_box_that_cannot_be_placed_is_explained_and_the_rest_are_scored(arrive, settle, admin):
    [loop] = study(pictures=[np.stack([speckle()] * 3)])
    drawn = [
        boxed(loop, [100, 80, 40, 40], "Lesion 1", frame=3),
        boxed(loop, BOX, "Lesion 2"),
        boxed(loop, [300, 300, 9, 9], "Lesion 3", frame=1),
        boxed(loop, BOX, "Lesion 4", frame=9),
    ]
    arrive(loop, presentation_state(loop, drawn))
    case = settle()
    [[plane]] = (lesion["planes"] for lesion in case["lesions"])
    assert (plane["frame"], plane["box"]) == (2, [100, 80, 28, 16])
    error = traffic(admin, case["id"])["boxes"]["error"]
    assert all(
        cause in error for cause in ("not name one frame", "outside its image", "no frame 8")
    )


def test_a_lesion_takes_its_side_from_its_images_and_is_never_on_both(arrive, settle, admin):
    left, right = study()
    right.Laterality = "R"
    drawn = [boxed(left, BOX), boxed(right, BOX), boxed(right, OTHER_BOX, "Lesion 2")]
    arrive(left, right, presentation_state(left, drawn))
    case = settle()
    assert [lesion["side"] for lesion in case["lesions"]] == ["right"]
    assert "drawn on both breasts" in traffic(admin, case["id"])["boxes"]["error"]
