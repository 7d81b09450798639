import io
import os
import signal
import subprocess
import tracemalloc
from datetime import date

import numpy as np
import pytest
from pydicom import dcmread, dcmwrite, uid
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import convert_color_space

from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.imaging import limits
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.dicom import isolation
from sonopinion.imaging.image_file import NotAnImageError
from tests.imaging.dicoms import encoded, region, speckle, ultrasound
from tests.servers import program

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")

GREY = speckle()
DEEP = GREY.astype(np.uint16) << 4
COLOUR = np.dstack([GREY, GREY // 2, 255 - GREY])
LOOP = np.stack([speckle(seed) for seed in range(5)])

LOSSLESS = {
    "implicit": ("dcmconv", "+ti"),
    "big endian": ("dcmconv", "+tb"),
    "deflated": ("dcmconv", "+td"),
    "no meta, implicit": ("dcmconv", "-F", "+ti"),
    "no meta, explicit": ("dcmconv", "-F", "+te"),
    "no meta, big endian": ("dcmconv", "-F", "+tb"),
    "rle": ("dcmcrle",),
    "jpeg lossless": ("dcmcjpeg", "+el"),
    "jpeg lossless sv1, in fragments": ("dcmcjpeg", "+e1", "+fs", "1", "-ot"),
    "jpeg-ls": ("dcmcjpls",),
}


@pytest.fixture
def convert(tmp_path):
    """Have DCMTK write the file, so that reading is tested against another implementation."""

    def run(dataset, tool, *options):
        (tmp_path / "in").write_bytes(encoded(dataset))
        subprocess.run([program(tool), *options, tmp_path / "in", tmp_path / "out"], check=True)
        return (tmp_path / "out").read_bytes()

    return run


def frame_of(source, index=0):
    return open_image(source if isinstance(source, bytes) else encoded(source), "a").frame(index)


def with_palette(indices, entries, depth=16, first=0):
    image = ultrasound(indices, "PALETTE COLOR")
    for channel, colour in enumerate(("Red", "Green", "Blue")):
        descriptor = [len(entries) % 2**16, first, depth]
        image.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", descriptor)
        image.add_new(f"{colour}PaletteColorLookupTableData", "OW", entries[:, channel].tobytes())
    return image


def falling_greys(dtype, scale):
    return np.repeat(np.arange(255, -1, -1)[:, None] * scale, 3, axis=1).astype(dtype)


@pytest.mark.parametrize(
    ("name", "size", "frames", "mean", "mm"),
    [
        ("OBXXXX1A_rle_2frame.dcm", (800, 600), 2, 11.8, 0.2623),
        ("US1_J2KR.dcm", (640, 480), 1, 35.6, None),
        ("gdcm-US-ALOKA-16.dcm", (640, 480), 1, 29.4, 0.3827),
    ],
)
def test_files_from_real_scanners(shared, name, size, frames, mean, mm):
    image = open_image(shared / "dicom" / name, name)
    plane = image.plane(Box(400, 200, 60, 40))
    assert ((image.width, image.height), image.frame_count) == (size, frames)
    assert plane.frame.grey.mean() == pytest.approx(mean, abs=0.05)
    assert plane.frame.modality == "US"
    assert (plane.spacing and round(plane.spacing.across, 4)) == mm


def test_a_trace_region_gives_no_scale(shared):
    image = open_image(shared / "dicom" / "OBXXXX1A_rle_2frame.dcm", "a")
    assert image.plane(Box(300, 530, 60, 40)).spacing is None


@pytest.mark.parametrize("syntax", LOSSLESS)
def test_every_lossless_syntax_gives_the_same_pixels(convert, syntax):
    def read(dataset, index=0):
        return frame_of(convert(dataset, *LOSSLESS[syntax]), index)

    np.testing.assert_array_equal(read(ultrasound(GREY)).grey, GREY)
    np.testing.assert_array_equal(read(ultrasound(DEEP, bits=12)).grey, GREY)
    np.testing.assert_array_equal(read(ultrasound(COLOUR)).colour, COLOUR)
    np.testing.assert_array_equal(read(ultrasound(LOOP), 3).grey, LOOP[3])
    palette = with_palette(255 - GREY, falling_greys("<u2", 256))
    np.testing.assert_array_equal(read(palette).grey, GREY)


@pytest.mark.parametrize(("pixels", "form"), [(GREY, None), (COLOUR, "RGB"), (COLOUR, "YBR_RCT")])
def test_jpeg_2000(pixels, form):
    image = ultrasound(pixels)
    image.PhotometricInterpretation = form or "MONOCHROME2"
    image.compress(uid.JPEG2000Lossless, pixels)
    frame = frame_of(image)
    np.testing.assert_array_equal(frame.colour if form else frame.grey, pixels)


@pytest.mark.parametrize(
    ("syntax", "options"),
    [(uid.JPEGLSNearLossless, {"jls_error": 2}), (uid.JPEG2000, {"j2k_psnr": [55]})],
)
def test_nearly_lossless_syntaxes(syntax, options):
    image = ultrasound(GREY)
    image.compress(syntax, **options)
    np.testing.assert_allclose(frame_of(image).grey.astype(int), GREY, atol=3)


@pytest.mark.parametrize("options", [("+eb", "+s2"), ("+eb", "+cr"), ("+ee", "+be")])
def test_lossy_jpeg_colour_is_converted_exactly_once(convert, options):
    flat = np.full((32, 32, 3), (200, 40, 90), np.uint8)
    frame = frame_of(convert(ultrasound(flat), "dcmcjpeg", *options))
    np.testing.assert_allclose(frame.colour.astype(int), flat, atol=3)


def test_uncompressed_ybr_is_converted_exactly_once():
    pairs = COLOUR[:, ::2].repeat(2, axis=1)
    ybr = convert_color_space(pairs, "RGB", "YBR_FULL")
    for form in ("YBR_FULL", "YBR_FULL_422"):
        np.testing.assert_allclose(
            frame_of(ultrasound(ybr, form)).colour.astype(int), pairs, atol=2
        )


def test_colour_planes_stored_one_after_another():
    image = ultrasound(COLOUR, PlanarConfiguration=1, PixelData=COLOUR.transpose(2, 0, 1).tobytes())
    np.testing.assert_array_equal(frame_of(image).colour, COLOUR)


SAME_PICTURE = {
    "rgb": ultrasound(np.dstack([GREY] * 3)),
    "monochrome1": ultrasound(255 - GREY, "MONOCHROME1"),
    "monochrome1, 12 bits": ultrasound(4095 - DEEP, "MONOCHROME1", 12),
    "monochrome1, also marked inverse": ultrasound(
        255 - GREY, "MONOCHROME1", PresentationLUTShape="INVERSE"
    ),
    "10 bits": ultrasound(DEEP >> 2, bits=10),
    "16 bits": ultrasound(GREY * np.uint16(257)),
    "16 bits stated, 12 used": ultrasound(DEEP),
    "12 bits, with junk above them": ultrasound(DEEP, bits=12, PixelData=(DEEP | 0x8000).tobytes()),
    "signed": ultrasound(DEEP.astype(np.int16) - 2048, bits=12),
    "window": ultrasound(GREY + np.uint16(1000), WindowCenter=[1128, 5], WindowWidth=[256, 9]),
    "8 bits with a window": ultrasound(GREY, WindowCenter=100, WindowWidth=50),
    "16-bit palette": with_palette(255 - GREY, falling_greys("<u2", 257)),
    "8-bit palette": with_palette(255 - GREY, falling_greys("u1", 1), depth=8),
    "8-bit palette in words": with_palette(255 - GREY, falling_greys("<u2", 1), depth=8),
    "8-bit palette said to be 16": with_palette(255 - GREY, falling_greys("<u2", 1)),
    "16-bit palette said to be 8": with_palette(255 - GREY, falling_greys("<u2", 256), depth=8),
    "palette from 1000": with_palette(np.uint16(1255) - GREY, falling_greys("u1", 1), 8, 1000),
}


@pytest.mark.parametrize("form", SAME_PICTURE)
def test_every_form_of_a_picture_gives_the_same_grey(form):
    frame = frame_of(SAME_PICTURE[form])
    np.testing.assert_array_equal(frame.grey, GREY)
    assert frame.colour is None


def test_a_file_that_states_explicit_but_is_implicit():
    file = io.BytesIO()
    image = ultrasound(GREY)
    image.preamble = bytes(128)
    dcmwrite(file, image, implicit_vr=True, little_endian=True, force_encoding=True)
    np.testing.assert_array_equal(frame_of(file.getvalue()).grey, GREY)


def test_file_meta_without_a_preamble():
    np.testing.assert_array_equal(frame_of(encoded(ultrasound(GREY))[132:]).grey, GREY)


@pytest.mark.parametrize(
    ("character_set", "name", "shown"),
    [
        ("ISO_IR 100", "Müller^Zoë", "Müller, Zoë"),
        ("ISO_IR 144", "Иванова^Мария", "Иванова, Мария"),
        ("GB18030", "王^小东", "王, 小东"),
        (["", "ISO 2022 IR 87"], "Yamada^Hana=山田^花", "Yamada, Hana / 山田, 花"),
    ],
)
def test_names_in_any_character_set(character_set, name, shown):
    image = ultrasound(GREY, SpecificCharacterSet=character_set, PatientName=name)
    assert open_image(encoded(image), "a").study.patient_name == shown


def test_study_facts_allow_for_blank_and_odd_values():
    data = encoded(ultrasound(GREY, IssuerOfPatientID="H", AccessionNumber="", InstanceNumber=None))
    study = open_image(data.replace(b"19700203", b"00000000"), "a").study
    assert (study.patient_id, study.issuer, study.side) == ("P1", "H", "left")
    assert (study.accession, study.instance_number, study.birth_date) == (None, None, None)
    assert study.study_date == date(2024, 5, 6)


PANES = [region(0, 10, 63, 95, 0.1), region(64, 10, 127, 95, 0.3)]


@pytest.mark.parametrize(
    ("regions", "box", "mm"),
    [
        (PANES, Box(10, 20, 30, 30), 0.1),
        (PANES, Box(80, 20, 30, 30), 0.3),
        (PANES, Box(62, 20, 40, 30), 0.3),
        (PANES, Box(50, 20, 40, 30), None),
        (PANES, Box(10, 0, 30, 12), None),
        ([*PANES, region(5, 15, 50, 60, 0.1)], Box(10, 20, 30, 30), 0.1),
        ([*PANES, region(5, 15, 50, 60, 0.05)], Box(10, 20, 30, 30), None),
        ([region(0, 0, 127, 95, 0.1, units=4)], Box(10, 20, 30, 30), None),
        ([region(0, 0, 127, 95, 0.1, spatial_format=2)], Box(10, 20, 30, 30), None),
        ([region(0, 0, 127, 95, 0)], Box(10, 20, 30, 30), None),
        ([region(0, 0, 255, 191, 0.1)], Box(10, 20, 30, 30), None),
        ([], Box(10, 20, 30, 30), None),
    ],
)
def test_the_scale_is_that_of_the_region_under_the_box(regions, box, mm):
    image = ultrasound(GREY, SequenceOfUltrasoundRegions=regions, PixelSpacing=[1, 1])
    spacing = open_image(encoded(image), "a").plane(box).spacing
    assert (spacing and round(spacing.down, 6)) == mm


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cine_loop_is_never_held_in_memory(tmp_path, compressed):
    picture = speckle(0, 200, 250)
    loop = ultrasound(picture)
    if compressed:
        loop.compress(uid.RLELossless)
        loop.PixelData = encapsulate([next(generate_frames(loop.PixelData))] * 600, has_bot=False)
    else:
        loop.PixelData *= 600
    loop.NumberOfFrames = 600
    loop.add_new(0x00091001, "OB", bytes(8_000_000))
    dcmwrite(tmp_path / "loop", loop, enforce_file_format=True)
    frame_of(ultrasound(GREY))

    tracemalloc.start()
    frame = open_image(tmp_path / "loop", "loop").frame(599)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(frame.grey, picture)
    assert peak < 2_000_000


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"Rows": 30000, "Columns": 30000}, TooLargeError, "pixels is over the limit"),
        ({"NumberOfFrames": 10**6}, TooLargeError, "frames is over the limit"),
        ({"NumberOfFrames": 2}, InvalidInputError, "12,288 bytes of pixel data, but describes"),
        ({"Columns": None}, InvalidInputError, "its header lacks Columns"),
        ({"Rows": 0}, InvalidInputError, "no rows"),
        ({"BitsAllocated": 32}, InvalidInputError, "32 bits a sample"),
        ({"PhotometricInterpretation": "HSV"}, InvalidInputError, "photometric interpretation"),
        ({"PhotometricInterpretation": "RGB"}, InvalidInputError, "can't have 1 samples"),
    ],
)
def test_impossible_headers_are_refused_on_opening(changes, error, cause):
    with pytest.raises(error, match=f"^a: .*{cause}"):
        open_image(encoded(ultrasound(GREY, **changes)), "a")


def test_video_is_refused_by_name():
    video = ultrasound(GREY, PixelData=encapsulate([b"video."]))
    video.file_meta.TransferSyntaxUID = uid.MPEG4HP41
    with pytest.raises(InvalidInputError, match=r"MPEG-4.*export it uncompressed"):
        frame_of(video)


def test_a_report_is_not_an_image():
    report = ultrasound(GREY, SOPClassUID=uid.ComprehensiveSRStorage)
    del report.PixelData
    with pytest.raises(NotAnImageError, match="Comprehensive SR"):
        frame_of(report)


def test_deflated_data_stops_growing_at_the_limit(monkeypatch):
    bomb = ultrasound(np.zeros((2000, 2000), np.uint8))
    bomb.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(TooLargeError):
        frame_of(bomb)


def test_a_jpeg_of_another_size_than_the_header_states_is_refused(convert):
    image = dcmread(io.BytesIO(convert(ultrasound(GREY), "dcmcjpeg", "+eb")))
    image.Rows, image.Columns = image.Columns, image.Rows
    with pytest.raises(InvalidInputError, match="is 128×96, but its header says 96×128"):
        frame_of(image)


@pytest.mark.parametrize("call", [(os.abort,), (signal.pause,)], ids=["abort", "hang"])
def test_a_codec_that_aborts_or_hangs_harms_only_its_file(monkeypatch, call):
    assert isolation.isolated(os.getpid) != os.getpid()
    with monkeypatch.context() as patch, pytest.raises(InvalidInputError, match="crashed or hung"):
        patch.setattr(isolation, "TIME_LIMIT_SECONDS", 0.5)
        isolation.isolated(*call)
    assert isolation.isolated(abs, -2) == 2


@pytest.mark.parametrize("syntax", LOSSLESS)
def test_a_cut_file_is_always_refused(convert, syntax):
    whole = convert(ultrasound(LOOP), *LOSSLESS[syntax])
    for length in np.random.default_rng(1).integers(1, [1200, len(whole) - 8], (20, 2)).flat:
        with pytest.raises(InvalidInputError, match=r"^cut: "):
            open_image(whole[:length], "cut")


@pytest.mark.parametrize("syntax", ["implicit", "deflated", "rle", "jpeg lossless", "jpeg-ls"])
def test_a_corrupt_file_gives_a_frame_or_a_named_error(convert, syntax):
    whole = convert(ultrasound(GREY, mm_per_pixel=0.1), *LOSSLESS[syntax])
    rng = np.random.default_rng(2)
    for _ in range(20):
        corrupt = np.frombuffer(whole, np.uint8).copy()
        corrupt[rng.integers(600, 1300, 2)] = rng.integers(0, 256, 2)
        try:
            image = open_image(corrupt.tobytes(), "corrupt")
            assert image.frame().grey.shape == (image.height, image.width)
        except InvalidInputError as error:
            assert str(error).startswith("corrupt: ")
