import pytest
from PIL import Image

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Spacing
from sonopinion.tables.lesions import read_lesion_table
from tests.imaging.dicoms import speckle

HEADER = "image,x,y,width,height"


@pytest.fixture
def table(tmp_path):
    folder = tmp_path / "table"
    (folder / "scans").mkdir(parents=True)
    for name in ("scans/One.png", "1.png", "../outside.png"):
        Image.fromarray(speckle()).save(folder / name)

    def read(*lines, **options):
        (folder / "lesions.csv").write_text("\n".join(lines))
        return read_lesion_table(folder / "lesions.csv", **options)

    return read


def test_rows_of_one_lesion_are_its_planes(table):
    read = table(
        "Image;X;Y;Width;Height;Lesion;Patient;Label;mm_per_pixel;BI-RADS",
        "1.png;1;2;30,4;40;A;007;Malignant;0,075;4C",
        "1.png;5;6;7;8;;008;0;;",
        "scans/One.png;1;2;3;4;A;007;1;;4C",
    )
    read.require_labelled()
    lesions = read.lesions()
    assert {name: [row.number for row in rows] for name, rows in lesions.items()} == {
        "A": [2, 4],
        "row-2": [3],
    }
    first = lesions["A"][0]
    assert (first.patient, first.label, first.cell("birads")) == ("007", 1, "4C")
    assert (first.load().box, first.load().spacing) == (Box(1, 2, 30, 40), Spacing(0.075, 0.075))


def test_without_the_column_each_row_is_a_lesion_whatever_lies_above_it(table):
    assert list(table("A title", HEADER, "1.png,1,1,9,9", "", "1.png,1,1,9,9").lesions()) == [
        "1",
        "2",
    ]


@pytest.mark.parametrize(
    "path",
    [
        "scans\\One.png",
        ".\\SCANS\\one.PNG",
        "C:\\Users\\me\\study\\scans\\One.png",
        "\\\\nas\\us\\scans\\one.png",
    ],
)
def test_paths_typed_on_windows(path, table):
    [row] = table(HEADER, f"{path},1,1,9,9").rows
    assert row.image.name == "One.png"
    assert row.load().frame.width == 128


def test_two_patients_files_of_one_name_never_become_one_file(table):
    for row in table(HEADER, "D:\\us\\anna\\1.png,1,1,9,9", "D:\\us\\beth\\1.png,1,1,9,9").rows:
        with pytest.raises(InvalidInputError, match="no such file"):
            row.load()


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (",1,1,9,9", "image is empty"),
        ("1.png,1,one,9,9", "y 'one' is not a number"),
        ("1.png,1,1,0,9", "box 1,1,0,9 is empty"),
        ("1.png,1,1,9,9,1.5", "frame 1.5 must be a whole number"),
        ("1.png,1,1,9,9,3", "1.png: there is no frame 3"),
        ("1.png,1,5,1,5,9,9", "more cells than the header"),
        ("1.png,100,1,90,9", "1.png: box 100,1,90,9 reaches outside"),
        ("gone.png,1,1,9,9", "gone.png: no such file"),
        ("scans,1,1,9,9", "scans: is a directory"),
        ("a" * 300 + ",1,1,9,9", "a+: file name too long"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_row_keeps_its_reason_and_the_rest_go_on(line, reason, table):
    bad, good = table(f"{HEADER},frame", line, "1.png,1,1,9,9").rows
    with pytest.raises(InvalidInputError, match=f"^row 2: {reason}"):
        bad.load()
    assert good.load().box == Box(1, 1, 9, 9)


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("B,,benign", "row 3: no patient is given"),
        ("B,P2,normal", "row 3: label 'normal' must be benign or malignant"),
        ("A,P1,malignant", "row 3: lesion 'A' has another label in row 2"),
        ("A,P2,benign", "row 2: lesion 'A' is used for more than one patient"),
    ],
)
def test_training_needs_a_patient_and_one_label_for_each_lesion(ending, reason, table):
    read = table(
        f"{HEADER},lesion,patient,label", "1.png,1,1,9,9,A,P1,benign", f"1.png,1,1,9,9,{ending}"
    )
    with pytest.raises(InvalidInputError, match=reason):
        read.require_labelled()


def test_an_uploaded_table_cannot_name_files_outside_its_folder(table, tmp_path):
    lines = [HEADER, "../outside.png,1,1,9,9", f"{tmp_path}/outside.png,1,1,9,9", "1.png,1,1,9,9"]
    assert [row.error for row in table(*lines).rows] == [None] * 3
    assert [bool(row.error) for row in table(*lines, confined=True).rows] == [True, True, False]


def test_the_benchmark_table(shared):
    read = read_lesion_table(shared / "data" / "lesions.csv")
    read.require_labelled()
    assert (len(read.lesions()), sum(row.label for row in read.rows)) == (1047, 351)
