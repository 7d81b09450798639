"""Callers who keep a service busy, and remember all that it acknowledged."""

import hashlib
import io
import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import numpy as np
import pydicom
from pynetdicom import AE
from sqlalchemy import select

from sonopinion.cases.jobs import Job
from sonopinion.cases.tables import Case, Reading
from tests.cases.bulk.packing import batch_of
from tests.imaging.dicoms import speckle, ultrasound
from tests.servers import eventually
from tests.service import png, upload

LONGEST_SECONDS = 1800
# Enough to keep a server busy, and few enough for the checks afterwards to be quick.
PAUSE_SECONDS = 0.05
LESIONS_IN_A_BATCH = 3


class Traffic:
    def __init__(self, site, servers):
        self.cases = {}
        self.readings = {}
        self.instances = {}
        self.batches = {}
        self.statuses = Counter()
        self._site = site
        self._servers = servers
        self._clients = [site.client(server, "integration") for server in servers]
        self._readers = [site.client(server, "radiologist") for server in servers]
        self._lesions = []
        self._numbers = itertools.count(1)
        self._resting = False

    @contextmanager
    def flowing(self):
        stop = threading.Event()
        deadline = time.monotonic() + LONGEST_SECONDS

        def repeat(action, pause):
            while not stop.wait(pause) and time.monotonic() < deadline:
                if not self._resting:
                    with suppress(httpx.TransportError):
                        action(next(self._numbers))

        actions = [self.post_case, self.post_case, self.post_reading, self.send_study]
        with ThreadPoolExecutor(len(actions) + 1) as pool:
            callers = [pool.submit(repeat, action, PAUSE_SECONDS) for action in actions]
            callers.append(pool.submit(repeat, self.post_batch, 4 * PAUSE_SECONDS))
            try:
                yield
            finally:
                stop.set()
                for caller in callers:
                    caller.result()

    def rest_during(self, restart):
        """Callers who keep knocking would only slow it down."""
        self._resting = True
        restart()
        self._resting = False

    def await_more_of_everything(self):
        ledgers = (self.cases, self.readings, self.instances, self.batches)
        before = [len(ledger) for ledger in ledgers]
        eventually(lambda: all(len(now) > then for now, then in zip(ledgers, before, strict=True)))

    def post_case(self, number):
        images = [png(number), png(number, width=201)]
        response = upload(random.choice(self._clients), images, patient_id=f"rest-{number}")
        if case := self._acknowledged(response):
            self.cases[case["id"]] = images
            self._lesions.append(case["lesions"][0]["id"])

    def post_reading(self, number):
        if self._lesions:
            reading = {"birads": "4A", "comment": f"comment {number}"}
            address = f"/api/v1/lesions/{random.choice(self._lesions)}/readings"
            response = random.choice(self._readers).post(address, json=reading)
            if made := self._acknowledged(response):
                self.readings[made["id"]] = reading["comment"]

    def post_batch(self, number):
        patients = [f"batch-{number}-{index}" for index in range(LESIONS_IN_A_BATCH)]
        files = {"file": ("batch.zip", batch_of(patients, seed=1_000_000 + 10 * number))}
        response = random.choice(self._clients).post("/api/v1/batches", files=files)
        if batch := self._acknowledged(response):
            self.batches[batch["id"]] = patients

    def send_study(self, number):
        study = {"PatientID": f"dicom-{number}", "StudyInstanceUID": pydicom.uid.generate_uid()}
        planes = [speckle(2 * number + plane) for plane in range(2)]
        images = [ultrasound(pixels, **study) for pixels in planes]
        scanner = AE("SCANNER")
        scanner.dimse_timeout = scanner.acse_timeout = 4  # it waits these out on a dead server
        scanner.add_requested_context(images[0].SOPClassUID, pydicom.uid.ExplicitVRLittleEndian)
        port = random.choice(self._servers).dicom_port
        association = scanner.associate("127.0.0.1", port, ae_title="SONOPINION")
        with suppress(RuntimeError):  # the association has ended
            for image, pixels in zip(images, planes, strict=True):
                if association.send_c_store(image).get("Status") == 0:
                    self.instances[image.SOPInstanceUID] = pixels
        association.release()

    def check_nothing_was_lost(self):
        assert set(self.statuses) <= {201, 202, 503}, self.statuses
        with self._site.service() as service:
            await_jobs(service)
            check_cases_are_whole(service)
            with service.database.read() as session:
                self._check_acknowledged(session, service.store)

    def _check_acknowledged(self, session, store):
        cases = {case.id: case for case in session.scalars(select(Case))}
        for case_id, images in self.cases.items():
            assert [store.read(image.sha256) for image in cases[case_id].images] == images

        comments = dict(session.execute(select(Reading.id, Reading.comment)).all())
        assert self.readings.items() <= comments.items()

        received = {image.instance_uid: image for case in cases.values() for image in case.images}
        for uid, pixels in self.instances.items():
            stored = pydicom.dcmread(io.BytesIO(store.read(received[uid].sha256)))
            assert np.array_equal(stored.pixel_array, pixels)

        cases_of = Counter(case.patient_id for case in cases.values())
        assert set(cases_of.values()) == {1}, "some work was done twice"
        assert {patient for batch in self.batches.values() for patient in batch} <= set(cases_of)

    def _acknowledged(self, response):
        self.statuses.update([response.status_code])
        return response.json() if response.is_success else None

    def __str__(self):
        return (
            f"{len(self.cases)} cases, {len(self.readings)} readings, "
            f"{len(self.instances)} DICOM images and {len(self.batches)} batches acknowledged"
        )


def await_jobs(service):
    """Wait until every job that is due soon has ended, and see that none failed."""

    def states():
        with service.database.read() as session:
            bulk = select(Job.state).where(Job.bulk)
            return set(session.scalars(bulk.distinct()))

    eventually(lambda: states() <= {"done", "failed"})
    assert "failed" not in states()


def check_cases_are_whole(service):
    """Every case, acknowledged or not, has its files and, if it came with boxes, its opinion."""
    with service.database.read() as session:
        cases = session.scalars(select(Case)).all()
        for case in cases:
            assert case.images
            for image in case.images:
                assert hashlib.sha256(service.store.read(image.sha256)).hexdigest() == image.sha256
            if case.origin != "pacs":
                (lesion,) = case.lesions
                assert [len(plane.maps) for plane in lesion.opinion.planes] == [2] * len(
                    case.images
                )
    return len(cases)
