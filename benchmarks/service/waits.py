"""Start-up, three planes, the PDF, a 500 MB cine loop and DICOM receiving, with the real engine.

python -m benchmarks.service.waits
"""

import statistics
import subprocess
from collections.abc import Iterator
from functools import partial

import httpx
import numpy as np
from pydicom.uid import ExplicitVRLittleEndian, generate_uid
from pynetdicom import AE

from benchmarks.service import harness
from benchmarks.service.harness import fetching, median, memory_mb, milliseconds, timed
from sonopinion.imaging.frame import Plane
from sonopinion.imaging.sample import simulated_sample
from tests.faults.site import REAL, Server, Site
from tests.imaging.dicoms import ultrasound

CINE_BYTES = 500_000_000
STUDY_IMAGES = 100

Rows = Iterator[list[object]]


def starting(server: Server) -> Rows:
    for words in (["--help"], ["serve", "--help"]):
        run = partial(subprocess.run, [*REAL, *words], check=True, capture_output=True)
        yield [f"`sonopinion {' '.join(words)}`", milliseconds(median(run, 7))]

    def restart() -> None:
        server.kill()
        server.start()

    yield ["Start-up until `/readyz` answers, warm", milliseconds(median(restart, 3))]


def cases(client: httpx.Client) -> Rows:
    planes = [*simulated_sample(0), simulated_sample(1)[0]]
    for count, title in ((1, "One plane"), (3, "Three planes")):
        times = []
        for number in range(15):
            images = [harness.as_png(harness.unique(each, 100 * count + number)) for each in planes]
            times.append(
                timed(partial(harness.post_planes, client, images[:count], planes[:count]))
            )
        yield [f"{title}, upload to opinion", milliseconds(statistics.median(times))]

    case = harness.post_planes(client, images[:2], planes[:2])
    report = fetching(client, f"/api/v1/cases/{case['id']}/report.pdf")
    yield ["PDF of two planes, the first after a start", milliseconds(timed(report))]
    yield ["PDF of two planes", milliseconds(median(report, 9))]


def cine_loop(site: Site, server: Server, client: httpx.Client, plane: Plane) -> Rows:
    frames = CINE_BYTES // plane.frame.grey.size
    path = site.folder / "loop.dcm"
    loop = np.broadcast_to(plane.frame.grey, (frames, *plane.frame.grey.shape))
    ultrasound(loop).save_as(path, enforce_file_format=True)
    peak_before = memory_mb(server, "VmHWM")

    with path.open("rb") as file:
        seconds = timed(lambda: harness.post_planes(client, [file], [plane]))
    yield [f"500 MB cine loop of {frames:,} frames, upload to opinion", milliseconds(seconds)]

    newest = client.get("/api/v1/cases?limit=1").json()["items"][0]["id"]
    address = client.get(f"/api/v1/cases/{newest}").json()["images"][0]["frames_url"]
    numbers = iter(range(frames - 1, 0, -97))
    frame = median(lambda: client.get(f"{address}/{next(numbers)}").raise_for_status(), 11)
    yield ["One frame of that loop", milliseconds(frame)]
    yield ["Rise in the server's peak memory", f"{memory_mb(server, 'VmHWM') - peak_before} MB"]


def receiving(server: Server, plane: Plane) -> Rows:
    study = generate_uid()
    images = [
        ultrasound(harness.unique(plane, number), StudyInstanceUID=study)
        for number in range(STUDY_IMAGES)
    ]
    scanner = AE("SCANNER")
    scanner.add_requested_context(images[0].SOPClassUID, ExplicitVRLittleEndian)

    def send() -> None:
        association = scanner.associate("127.0.0.1", server.dicom_port, ae_title="SONOPINION")
        statuses = {association.send_c_store(image).Status for image in images}
        association.release()
        if statuses != {0}:
            raise RuntimeError(f"the server answered {statuses}")

    each = timed(send) / STUDY_IMAGES
    yield [f"C-STORE, each image of a study of {STUDY_IMAGES}", milliseconds(each)]


def main() -> None:
    plane = simulated_sample()[0]
    with harness.new_site() as site:
        site.allow_scanner()
        server = site.server(command=REAL)
        rows = list(starting(server))
        client = site.client(server)
        rows += [*cases(client), *cine_loop(site, server, client, plane), *receiving(server, plane)]
    harness.print_table(["Wait", "Measured"], rows)


if __name__ == "__main__":
    main()
