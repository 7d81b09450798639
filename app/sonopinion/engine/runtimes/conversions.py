"""The cache of networks converted for OpenVINO. With it, serving never imports PyTorch."""

import hashlib
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from sonopinion import __version__
from sonopinion.engine.bundle import Bundle, Network
from sonopinion.errors import BundleError


def cache_folder() -> Path:
    return Path(os.environ.get("SONOPINION_CACHE_DIR") or user_cache_path("sonopinion"))


def conversion_path(bundle: Bundle, network: Network) -> Path:
    weights = bundle.manifest.checksums[network.file] + network.prefix
    causes = [network.branch.model_dump_json(), weights, __version__, version("openvino")]
    return cache_folder() / hashlib.sha256(" ".join(causes).encode()).hexdigest()[:20] / "model.xml"


def converted(bundle: Bundle) -> dict[str, Path]:
    """Where each network's conversion is, once those that were missing have been made."""
    paths = {name: conversion_path(bundle, network) for name, network in bundle.networks.items()}
    if not all(path.exists() for path in paths.values()):
        cache_folder().mkdir(parents=True, exist_ok=True)
        # In a child process, which takes PyTorch's gigabyte of memory away when it ends.
        command = [sys.executable, "-m", "sonopinion.engine.runtimes.convert", str(bundle.folder)]
        with FileLock(cache_folder() / "lock"):
            child = subprocess.run(command, capture_output=True, text=True)
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
            raise BundleError(f"can't prepare the networks of {bundle.folder}: {cause}")
    return paths
