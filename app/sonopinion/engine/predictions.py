"""Opinions as `sonopinion predict` writes them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from typing import Any

from sonopinion.engine.ensemble import Engine
from sonopinion.engine.opinion import Declined, Opinion
from sonopinion.errors import InvalidInputError
from sonopinion.tables.lesions import LesionRow, LesionTable, load_planes
from sonopinion.tables.sheet import column_key

COLUMNS = ("lesion", "status", "probability", "category", "reason")
# Enough to keep every core, or a GPU's batches, full while other lesions are being decoded.
_LESIONS_AT_ONCE = 16

_Result = tuple[str, str | None, str | None, str | None]


class PredictionTable:
    """A row for each lesion, followed by the other columns of its first plane."""

    def __init__(self, table: LesionTable) -> None:
        self._lesions = table.lesions()
        self._carried = [name for name in table.columns if column_key(name) != "lesion"]
        renamed = (f"input_{n}" if column_key(n) in COLUMNS else n for n in self._carried)
        self.columns = [*COLUMNS, *renamed]
        self.counts: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._lesions)

    def rows(self, engine: Engine) -> Iterator[list[str | None]]:
        pool = ThreadPoolExecutor(_LESIONS_AT_ONCE)
        try:
            results = pool.map(partial(_result, engine), self._lesions.values())
            for (lesion, planes), result in zip(self._lesions.items(), results, strict=True):
                self.counts[result[0]] += 1
                yield [lesion, *result, *(planes[0].cells[name] for name in self._carried)]
        finally:
            pool.shutdown(cancel_futures=True)


def _result(engine: Engine, rows: Sequence[LesionRow]) -> _Result:
    try:
        opinion = engine.assess(load_planes(rows), findings=False)
    except InvalidInputError as error:
        return "error", None, None, str(error)
    if isinstance(opinion, Declined):
        return "declined", None, None, opinion.reason
    return "scored", f"{opinion.probability:.6f}", opinion.category, None


def as_json(opinion: Opinion) -> str:
    if isinstance(opinion, Declined):
        return json.dumps({"status": "declined", "probability": None} | asdict(opinion), indent=2)
    stated: dict[str, Any] = {"status": "scored"} | asdict(opinion)
    for plane in stated["planes"]:
        del plane["saliency"]
        if plane["outline"]:
            del plane["outline"]["points"]
    return json.dumps(stated, indent=2)
