"""A whole table, from the command's start to its end."""

import subprocess
import sys
from pathlib import Path

from benchmarks.service.harness import timed


def measure(table: Path) -> list[list[object]]:
    def seconds(*words: object) -> float:
        command = [sys.executable, "-m", *map(str, words)]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))

    ours = seconds("sonopinion", "predict", table)
    theirs = seconds("benchmarks.speed.plain_loop", table)
    return [
        ["`sonopinion predict`", f"{ours:.1f} s", "1×"],
        ["A plain batched PyTorch loop", f"{theirs:.1f} s", f"{theirs / ours:.2f}×"],
    ]
