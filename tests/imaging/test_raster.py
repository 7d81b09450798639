import io
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.imaging import limits
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.image_file import NotAnImageError
from tests.imaging.dicoms import speckle

pytestmark = pytest.mark.filterwarnings("ignore:::PIL")

GREY = speckle()
RGB = np.dstack([GREY] * 3)


def saved(picture, form="PNG", **options):
    file = io.BytesIO()
    picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    picture.save(file, form, **options)
    return file.getvalue()


def frame_of(data):
    return open_image(data, "picture").frame()


def reversed_palette():
    picture = Image.fromarray(255 - GREY)
    picture.putpalette(np.repeat(np.arange(255, -1, -1, dtype=np.uint8), 3).tobytes())
    return picture


LOSSLESS = {
    "grey": saved(GREY),
    "grey and alpha": saved(Image.fromarray(GREY).convert("LA")),
    "rgb": saved(RGB),
    "rgba": saved(Image.fromarray(GREY).convert("RGBA")),
    "palette": saved(reversed_palette()),
    "palette with transparency": saved(reversed_palette(), transparency=bytes([255] * 255 + [9])),
    "bmp": saved(RGB, "BMP"),
    "palette bmp": saved(reversed_palette(), "BMP"),
    "tiff": saved(GREY, "TIFF", compression="tiff_lzw"),
    "cmyk tiff": saved(Image.fromarray(RGB).convert("CMYK"), "TIFF"),
    "white-is-zero tiff": saved(GREY, "TIFF", tiffinfo={262: 0}),
    "white-is-zero 16-bit tiff": saved((255 - GREY) * np.uint16(257), "TIFF", tiffinfo={262: 0}),
    "big-endian tiff": saved((GREY * np.uint16(256)).astype(">u2"), "TIFF"),
    "webp": saved(RGB, "WEBP", lossless=True),
}


@pytest.mark.parametrize("form", LOSSLESS)
def test_every_lossless_form_gives_the_same_grey(form):
    frame = frame_of(LOSSLESS[form])
    np.testing.assert_array_equal(frame.grey, GREY)
    assert frame.colour is None


@pytest.mark.parametrize("extension", [".png", ".tif"])
@pytest.mark.parametrize("picture", [GREY, RGB, GREY // 2], ids=["grey", "rgb", "dim"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_sixteen_bits_are_scaled_by_the_bits_in_use(bits, picture, extension):
    shifted = picture.astype(np.uint16) << (bits - 8)
    stretched = (picture * ((2**bits - 1) / 255)).round().astype(np.uint16)
    for deep in (shifted, stretched):
        grey = frame_of(cv2.imencode(extension, deep)[1].tobytes()).grey
        np.testing.assert_array_equal(grey, picture if picture.ndim == 2 else GREY)


STORED_FOR_ORIENTATION = {
    1: GREY,
    2: GREY[:, ::-1],
    3: GREY[::-1, ::-1],
    4: GREY[::-1],
    5: GREY.T,
    6: np.rot90(GREY),
    7: GREY[::-1, ::-1].T,
    8: np.rot90(GREY, -1),
}


@pytest.mark.parametrize("form", ["PNG", "JPEG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
def test_exif_rotation_is_applied_once(orientation, form):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"JPEG": {"quality": 100}, "WEBP": {"lossless": True}}.get(form, {})
    image = open_image(saved(STORED_FOR_ORIENTATION[orientation], form, exif=exif, **options), "a")
    assert (image.height, image.width) == GREY.shape
    np.testing.assert_allclose(image.frame().grey.astype(int), GREY, atol=2 * (form == "JPEG"))


def test_tinted_b_mode_keeps_its_colour_and_its_shades():
    sepia = (RGB * [1, 0.85, 0.6]).round().astype(np.uint8)
    frame = frame_of(saved(sepia))
    np.testing.assert_array_equal(frame.colour, sepia)
    np.testing.assert_allclose(frame.grey, GREY * 0.866, atol=1.2)


def test_compression_noise_is_not_colour_but_one_coloured_mark_is():
    noisy = RGB.copy()
    noisy[..., 0] ^= 3
    assert frame_of(saved(noisy)).colour is None
    noisy[5, 5] = 255, 0, 0
    assert frame_of(saved(noisy)).colour is not None


def test_content_decides_the_format(tmp_path):
    path = tmp_path / "scan.dcm"
    path.write_bytes(saved(GREY, "JPEG"))
    image = open_image(path, path.name)
    assert (image.media_type, image.study) == ("image/jpeg", None)


def test_dots_per_inch_are_not_a_scale():
    assert open_image(saved(GREY, dpi=(300, 300)), "a").plane(Box(1, 1, 9, 9)).spacing is None


def test_pages_of_a_tiff_are_frames():
    pages = [Image.fromarray(speckle(1)), Image.fromarray(speckle(2, 10, 10))]
    image = open_image(saved(GREY, "TIFF", save_all=True, append_images=pages), "loop.tif")
    assert image.frame_count == 3
    np.testing.assert_array_equal(image.frame(1).grey, speckle(1))
    with pytest.raises(InvalidInputError, match="frame 2 differs in size"):
        image.frame(2)


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (b"", InvalidInputError, "the file is empty"),
        (b"%PDF-1.7 a report", NotAnImageError, "not a PNG, JPEG"),
        (b"BMI,age\n23,51\n24,60\n31,44\n", NotAnImageError, "not a PNG, JPEG"),
        (saved(GREY, "GIF"), NotAnImageError, "not a PNG, JPEG"),
        (saved(GREY)[:20], InvalidInputError, "damaged or cut short"),
        (saved(GREY, "JPEG")[:2000], InvalidInputError, "damaged or cut short"),
        (saved(GREY.astype(np.float32), "TIFF"), InvalidInputError, "floating-point"),
        (saved(Image.new("1", (7000, 7000))), TooLargeError, "7000×7000 pixels is over the limit"),
        (saved(Image.new("1", (14000, 14000))), TooLargeError, "limit of 40,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_name_and_cause(data, error, cause):
    with pytest.raises(error, match=f"^left.png: .*{cause}"):
        open_image(data, "left.png")


def test_a_file_past_the_byte_limit_is_refused_unread(tmp_path):
    path = tmp_path / "huge"
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(TooLargeError, match="huge: larger than the limit of 2 GB"):
        open_image(path, "huge")


def test_a_missing_file_a_bad_box_and_a_bad_frame_are_named(tmp_path):
    with pytest.raises(InvalidInputError, match="gone: no such file"):
        open_image(tmp_path / "gone", "gone")
    image = open_image(saved(GREY), "left")
    with pytest.raises(InvalidInputError, match="left: box 100,0,29,5 reaches outside the 128×96"):
        image.plane(Box(100, 0, 29, 5))
    with pytest.raises(InvalidInputError, match="left: there is no frame -1"):
        image.frame(-1)


def test_opening_a_png_does_not_import_pydicom():
    program = (
        "import sys; from sonopinion.imaging.decode import open_image;"
        "open_image(sys.stdin.buffer.read(), 'a').frame(); sys.exit('pydicom' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], input=saved(GREY)).returncode == 0


@pytest.mark.parametrize("form", LOSSLESS)
def test_a_cut_file_is_refused_or_gives_the_whole_picture(form):
    whole = LOSSLESS[form]
    for length in np.random.default_rng(0).integers(1, [200, len(whole)], (15, 2)).flat:
        try:
            np.testing.assert_array_equal(frame_of(whole[:length]).grey, GREY)
        except InvalidInputError as error:
            assert str(error).startswith("picture: ")
