"""The server's memory as cases go by.

python -m benchmarks.service.memory [--cases 5000] [--stand-in]
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import typer

from benchmarks.service import harness
from sonopinion.imaging.sample import simulated_sample
from tests.faults.site import REAL, STAND_IN

CLIENTS = 4
READINGS = 10


def main(
    cases: int = 5000,
    stand_in: Annotated[bool, typer.Option(help="Use a fake engine, which is quicker.")] = False,
) -> None:
    planes = [plane for seed in range(5) for plane in simulated_sample(seed)]
    with harness.new_site() as site, ThreadPoolExecutor(CLIENTS) as clients:
        server = site.server(command=STAND_IN if stand_in else REAL)
        client = site.client(server)

        def one_case(number: int) -> None:
            plane = planes[number % len(planes)]
            image = harness.as_png(harness.unique(plane, number))
            case = harness.post_planes(client, [image], [plane])
            client.get(case["lesions"][0]["opinion"]["overlays"][0]["url"]).raise_for_status()

        def reading(done: int) -> list[object]:
            return [f"{done:,}", harness.memory_mb(server), harness.memory_mb(server, "VmHWM")]

        rows = [reading(0)]
        step = cases // READINGS
        for start in range(0, step * READINGS, step):
            list(clients.map(one_case, range(start, start + step)))
            rows.append(reading(start + step))
    harness.print_table(["Cases", "Resident, MB", "Peak so far, MB"], rows)


if __name__ == "__main__":
    typer.run(main)
