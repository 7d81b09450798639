"""A plain batched PyTorch loop over the lesion table that is its argument."""

import sys
from pathlib import Path

from benchmarks.speed.peers import EagerEnsemble
from sonopinion.tables.lesions import read_lesion_table

BATCH = 16

ensemble, rows = EagerEnsemble(), read_lesion_table(Path(sys.argv[1])).rows
for start in range(0, len(rows), BATCH):
    print(*ensemble.probabilities([row.load() for row in rows[start : start + BATCH]]), sep="\n")
