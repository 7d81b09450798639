"""Sonopinion: a self-hosted second opinion for breast ultrasound."""

import os

__version__ = "0.1.0"

# These libraries report usage unless told otherwise before they are imported.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
