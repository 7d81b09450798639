"""What a reader does at the workstation, and the files that they bring to it."""

import io
import re
import secrets

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from pydicom.uid import generate_uid

from tests.imaging.dicoms import encoded, speckle, ultrasound

WIDTH, HEIGHT = 400, 300


def chosen_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def picture(name="scan.png", pixels=None):
    file = io.BytesIO()
    Image.fromarray(speckle(0, HEIGHT, WIDTH) if pixels is None else pixels).save(file, "PNG")
    return chosen_file(name, file.getvalue())


def study(planes=2, frames=1, **attributes):
    """The DICOM files of one study of a new patient."""
    shared = {"StudyInstanceUID": generate_uid(), "PatientID": secrets.token_hex(4), **attributes}
    files = []
    for plane in range(planes):
        loop = np.stack([speckle(plane + frame, HEIGHT, WIDTH) for frame in range(frames)])
        image = ultrasound(loop.squeeze(), mm_per_pixel=0.1, InstanceNumber=plane + 1, **shared)
        files.append(chosen_file(f"plane{plane + 1}.dcm", encoded(image)))
    return files


class Workstation:
    def __init__(self, page):
        self.page = page
        self.opinion = page.locator(".opinion")
        self.prompt = page.locator("#prompt")

    @classmethod
    def upload(cls, page, files):
        page.goto("/cases/new")
        page.locator("#files").set_input_files(files)
        return cls(page).loaded()

    @classmethod
    def open(cls, page, case_id):
        page.goto(f"/cases/{case_id}")
        return cls(page).loaded()

    def loaded(self):
        expect(self.page).to_have_url(re.compile(r"/cases/(?!new)[\w-]+$"))
        expect(self.surface()).to_be_visible()
        expect(self.page.locator(".surface:not([aria-busy=false])")).to_have_count(0)
        return self

    @property
    def case_id(self):
        return self.page.url.rsplit("/", 1)[1]

    def stored(self):
        """The case as the REST API has it, without revealing anything."""
        return self.page.request.get(f"/api/v1/cases/{self.case_id}?blind=true").json()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def history(self):
        self.page.get_by_role("button", name="Outcome and history").click()
        return self.page.get_by_role("region", name="History")

    def surface(self, pane=0):
        return self.page.locator(".surface").nth(pane)

    def on_screen(self, x, y, pane=0):
        """Where a point of a WIDTH × HEIGHT image is while it is fitted to its pane."""
        area = self.surface(pane).bounding_box()
        scale = min(area["width"] / WIDTH, area["height"] / HEIGHT)
        return (
            area["x"] + area["width"] / 2 + (x - WIDTH / 2) * scale,
            area["y"] + area["height"] / 2 + (y - HEIGHT / 2) * scale,
        )

    def drag(self, start, end, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up(button=button)

    def draw(self, x, y, width, height, pane=0):
        self.drag(self.on_screen(x, y, pane), self.on_screen(x + width, y + height, pane))

    def call(self, key):
        """Give one's own category, and wait for what the model says."""
        self.page.keyboard.press(key)
        expect(self.page.locator("#sign")).to_be_focused()

    def sign(self):
        self.page.locator("#sign").click()
        expect(self.prompt).to_contain_text("Signed")
