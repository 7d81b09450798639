"""python -m benchmarks.speed TABLE [PART...], after `pip install ".[benchmarks]"`.

The parts are opinion, throughput, predict and precision. All run if none is named.
"""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.service.harness import print_table
from benchmarks.speed import opinion, precision, predict, throughput

PARTS = {
    "opinion": opinion.measure,
    "throughput": throughput.measure,
    "predict": predict.measure,
    "precision": precision.measure,
}


def main(table: Path, parts: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for name in parts or PARTS:
        print_table([name, "", ""], PARTS[name](table))
        print(flush=True)


typer.run(main)
