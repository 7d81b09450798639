"""Benign or malignant, as people write it."""

import unicodedata
from typing import Literal

_BENIGN = {"benign", "b", "0", "0.0", "0,0", "false", "no", "n", "negative", "neg"}
_MALIGNANT = {"malignant", "m", "1", "1.0", "1,0", "true", "yes", "y", "positive", "pos", "cancer"}


def parse_label(text: str) -> Literal[0, 1] | None:
    """1 for malignant, 0 for benign, and None for anything else."""
    word = unicodedata.normalize("NFKC", text).strip().removesuffix(".").casefold()
    if word in _MALIGNANT:
        return 1
    return 0 if word in _BENIGN else None
