"""The worklist, search and audit over HTTP, at 10,000 and 100,000 cases on SQLite.

python -m benchmarks.service.large_record
"""

from collections import defaultdict

import httpx

from benchmarks.service import harness, synthetic_record
from benchmarks.service.harness import fetching, median, milliseconds

SIZES = (10_000, 100_000)
CASES = "/api/v1/cases"
LISTS = {
    "Worklist": CASES,
    "Worklist, unread": f"{CASES}?state=unread",
    "Worklist, awaiting pathology": f"{CASES}?state=awaiting-pathology",
    "Worklist, reader and model disagree": f"{CASES}?state=disagree",
    "Worklist, a state that no case has": f"{CASES}?state=needs-boxes",
    "Search, a common name": f"{CASES}?q=costa",
    "Search that finds nothing": f"{CASES}?q=nobody",
    "Search that finds nothing, among the read": f"{CASES}?q=nobody&state=read",
    "One patient's cases": f"{CASES}?patient_id=P0007",
}


def measure(reader: httpx.Client, admin: httpx.Client) -> dict[str, float]:
    """The radiologist has seen no opinion, which makes the most work of hiding them."""
    seconds = {title: median(fetching(reader, address), 9) for title, address in LISTS.items()}
    seconds["Access log"] = median(fetching(admin, "/api/v1/access-log"), 9)
    audit = fetching(admin, "/api/v1/audit")
    seconds["Audit, the first after a start"] = harness.timed(audit)
    seconds["Audit"] = median(audit, 3)
    export = fetching(admin, "/api/v1/exports/lesions.csv")
    seconds["Export of every lesion"] = harness.timed(export)
    return seconds


def main() -> None:
    results = defaultdict(list)
    with harness.new_site() as site:
        originals = synthetic_record.add_originals(site)
        copies = 1
        for size in SIZES:
            wanted = size // synthetic_record.ORIGINALS
            synthetic_record.add_copies(site, originals, range(copies, wanted))
            copies = wanted
            server = site.server()
            measured = measure(site.client(server, "radiologist"), site.client(server, "admin"))
            for title, seconds in measured.items():
                results[title].append(milliseconds(seconds))
            results["Server's peak memory, without models"].append(
                f"{harness.memory_mb(server, 'VmHWM')} MB"
            )
            server.kill()
    header = ["Wait", *(f"{size:,} cases" for size in SIZES)]
    harness.print_table(header, [[title, *cells] for title, cells in results.items()])


if __name__ == "__main__":
    main()
