"""ZIP files with a lesion table and its images."""

import io
import zipfile

from tests.service import BOX, png


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def batch_of(patients, seed=0):
    """One lesion, on an image of its own, for each patient."""
    images = {f"{number}.png": png(seed + number) for number in range(len(patients))}
    rows = [f"{name},{BOX},{patient}" for name, patient in zip(images, patients, strict=True)]
    return zipped({"lesions.csv": "\n".join(["image,x,y,width,height,patient", *rows]), **images})
