"""The jobs of this package, by kind."""

from sonopinion.cases.bulk import rescoring, scoring

HANDLERS = {scoring.KIND: scoring.score, rescoring.KIND: rescoring.rescore}
