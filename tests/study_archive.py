"""A small labelled lesion table in a ZIP, whose every name gives the truth away."""

import io
import zipfile

from tests.service import png

HEADER = "lesion,image,x,y,width,height,patient,label,birads"


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writing:
        for name, content in files.items():
            writing.writestr(name, content)
    return archive.getvalue()


def is_malignant(box):
    """A test's way of knowing the truth of the lesion on show."""
    return box[0] % 2 == 1


def study_files(count=4):
    files, rows = {}, [HEADER]
    for x in range(count):
        label, birads = ("malignant", "4c") if is_malignant([x]) else ("benign", "3")
        files[f"set/{label}/{x}.png"] = png(x)
        rows.append(f"{label}-{x},{label}\\{x}.png,{x},30,80,60,secret-{x},{label},{birads}")
    return files | {"set/lesions.csv": "\n".join(rows)}
