"""Pictures that must get no opinion, from the sample data of installed libraries or drawn here."""

from pathlib import Path

import cv2
import numpy as np
import pydicom.data
import skimage.data
from sklearn.datasets import load_sample_images

from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.frame import Frame, Plane

PHOTOGRAPHS = "astronaut brick camera cat cell clock coffee coins grass gravel moon retina rocket"
SCANS = ["CT_small.dcm", "MR_small.dcm", "693_J2KI.dcm", "examples_overlay.dcm"]


def pictures():
    """Each in grey and without its modality, so that only the pixels can give it away."""
    rng = np.random.default_rng(0)
    found = {f"photograph: {n}": getattr(skimage.data, n)() for n in PHOTOGRAPHS.split()}
    for number, image in enumerate(load_sample_images().images):
        found[f"photograph: outdoors {number}"] = image
    for name in SCANS:
        path = Path(pydicom.data.get_testdata_file(name, download=False))
        found[f"CT or MR: {name}"] = cv2.resize(open_image(path, name).frame().grey, (512, 512))
    found["CT or MR: phantom"] = (skimage.data.shepp_logan_phantom() * 255).astype(np.uint8)
    letter = np.full((700, 540), 250, np.uint8)
    for y in range(40, 680, 22):
        cv2.putText(letter, "Please attend the clinic on Monday at ten.", (30, y), 0, 0.6, 10)
    found |= {
        "document: page": skimage.data.page(),
        "document: handwriting": skimage.data.text(),
        "document: letter": letter,
        "document: dark letter": 255 - letter,
        "noise: uniform": rng.integers(0, 256, (480, 640), np.uint8),
        "noise: normal": rng.normal(90, 30, (480, 640)).clip(0, 255).astype(np.uint8),
        "noise: coarse": cv2.resize(rng.integers(0, 200, (60, 80), np.uint8), (640, 480)),
        "noise: ramp": np.tile(np.linspace(0, 255, 640).astype(np.uint8), (480, 1)),
    }
    return {
        name: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
        for name, image in found.items()
    }


def planes(boxes_a_picture):
    rng = np.random.default_rng(1)
    for name, grey in pictures().items():
        rows, columns = grey.shape
        for _ in range(boxes_a_picture):
            width, height = (int(side * rng.uniform(0.15, 0.45)) for side in (columns, rows))
            x = int((columns - width) * rng.uniform(0.2, 0.8))
            y = int((rows - height) * rng.uniform(0.2, 0.8))
            yield name, Plane(Frame(grey), Box(x, y, width, height))
