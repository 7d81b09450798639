"""What the fast runtime's rounding does to the answers."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from sonopinion.engine.ensemble import Engine
from sonopinion.engine.runtimes import RuntimeName
from sonopinion.stats.roc import auc
from sonopinion.tables.lesions import LesionRow, read_lesion_table


def measure(table: Path) -> list[list[object]]:
    rows = read_lesion_table(table).rows
    fast, exact = (_probabilities(rows, runtime) for runtime in ("fastest", "openvino-fp32"))
    fast_auc, exact_auc = (auc([row.label for row in rows], p).value or 0 for p in (fast, exact))
    moves = np.abs(fast - exact)
    return [
        [
            "Change in probability from fp32",
            f"largest {moves.max():.4f}",
            f"mean {moves.mean():.4f}",
        ],
        ["Change in AUC", f"{fast_auc - exact_auc:+.5f}", ""],
    ]


def _probabilities(rows: tuple[LesionRow, ...], runtime: RuntimeName) -> np.ndarray:
    engine = Engine.load(runtime=runtime)
    with ThreadPoolExecutor(4) as pool:
        scores = list(pool.map(lambda row: engine.score([row.load()]), rows))
    return np.array([engine.manifest.calibration.probability(score) for score in scores])
