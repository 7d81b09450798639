"""Published backbone weights: from the folder that the user chose, or else from Hugging Face."""

import hashlib
import os
from pathlib import Path

from sonopinion.engine.manifest import Pretrained
from sonopinion.errors import BundleError

FOLDER_VARIABLE = "SONOPINION_BACKBONES"
FILE_NAME = "model.safetensors"


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def locate(repository: str) -> Path:
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder, repository, FILE_NAME)
        if not path.is_file():
            raise BundleError(
                f"{path} is missing; fill {FOLDER_VARIABLE} with `sonopinion models pull {folder}`"
            )
        return path
    return download(repository)


def download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    from sonopinion.engine.networks.torchvision_weights import download_torchvision

    # Asking the cache first keeps a server that has its weights off the network.
    if isinstance(cached := try_to_load_from_cache(repository, FILE_NAME), str):
        return Path(cached)
    publisher, _, name = repository.partition("/")
    try:
        if publisher == "torchvision":
            return download_torchvision(name)
        return Path(hf_hub_download(repository, FILE_NAME))
    except OSError as error:
        raise BundleError(
            f"can't download {repository} ({type(error).__name__}). On a closed "
            f"network, bring a folder made by `sonopinion models pull` and set {FOLDER_VARIABLE}"
        ) from error


def verified(path: Path, sha256: str) -> Path:
    if (actual := file_sha256(path)) != sha256:
        raise BundleError(f"{path} is damaged or changed: its SHA-256 is {actual}, not {sha256}")
    return path


def pretrained_file(pretrained: Pretrained) -> Path:
    return verified(locate(pretrained.repository), pretrained.sha256)
