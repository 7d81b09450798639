"""ImageNet weights that torchvision publishes and Hugging Face doesn't have."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torchvision.models import get_model_weights


def download_torchvision(name: str) -> Path:
    """The weights as safetensors, converted once and kept in torch's cache."""
    path = Path(torch.hub.get_dir(), "sonopinion", f"{name}.safetensors")
    if not path.is_file():
        published = get_model_weights(name).IMAGENET1K_V1
        weights = published.get_state_dict(check_hash=True, weights_only=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        save_file({key: value.contiguous() for key, value in weights.items()}, partial)
        partial.replace(path)
    return path
