"""Backbones from timm, each cut into blocks."""

from collections.abc import Callable
from math import isqrt
from pathlib import Path
from typing import Any

import timm
from torch import Tensor, nn

from sonopinion.engine.networks.architecture import HALF, Architecture, Layers


class _Tokens(nn.Module):
    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.patches = transformer.patch_embed
        self.class_token = transformer.cls_token
        self.positions = transformer.pos_embed

    def forward(self, image: Tensor) -> Tensor:
        patches = self.patches(image)
        padded = nn.functional.pad(patches, (0, 0, 1, 0))
        class_token = nn.functional.pad(self.class_token, (0, 0, 0, patches.shape[1]))
        tokens: Tensor = padded + class_token + self.positions
        return tokens


class _PatchMaps(nn.Module):
    """The patch tokens as maps. The class token has no place in the image, so it is dropped."""

    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.norm = transformer.norm
        self.side = isqrt(transformer.patch_embed.num_patches)

    def forward(self, tokens: Tensor) -> Tensor:
        patches: Tensor = self.norm(tokens[:, 1:])
        return patches.reshape(-1, self.side, self.side, patches.shape[2]).permute(0, 3, 1, 2)


def _transformer(model: Any) -> Layers:
    return Layers(_Tokens(model), list(model.blocks), _PatchMaps(model))


def _convnext(model: Any) -> Layers:
    blocks: list[nn.Module] = []
    for stage in model.stages:
        first, *rest = stage.blocks
        blocks += [nn.Sequential(stage.downsample, first), *rest]
    return Layers(model.stem, blocks)


def _resnet(model: Any) -> Layers:
    entry = nn.Sequential(model.conv1, model.bn1, model.act1, model.maxpool)
    return Layers(entry, [*model.layer1, *model.layer2, *model.layer3, *model.layer4])


def _efficientnet(model: Any) -> Layers:
    blocks = [block for stage in model.blocks for block in stage]
    last = nn.Sequential(model.conv_head, model.bn2)
    return Layers(nn.Sequential(model.conv_stem, model.bn1), [*blocks, last])


def _split(layers: list[nn.Module], first_block: int) -> Layers:
    return Layers(nn.Sequential(*layers[:first_block]), layers[first_block:])


def _inception(model: Any) -> Layers:
    return _split(list(model.children())[:18], 7)


def _inception_resnet(model: Any) -> Layers:
    return _split(list(model.children())[:15], 7)


def _xception(model: Any) -> Layers:
    layers = list(model.children())
    return _split([*layers[:18], nn.Sequential(*layers[18:24])], 6)


def _densenet(model: Any) -> Layers:
    return _split(list(model.features), 3)


def _vgg(model: Any) -> Layers:
    """A block ends before each pooling layer, so that saliency comes from a convolution."""
    blocks = [nn.Sequential()]
    for layer in model.features[:-1]:
        if isinstance(layer, nn.MaxPool2d):
            blocks.append(nn.Sequential())
        blocks[-1].append(layer)
    return Layers(nn.Identity(), list(blocks))


def _from_timm(name: str, cut: Callable[[Any], Layers], **facts: Any) -> Architecture:
    def build(size: int, weights: Path | None) -> Layers:
        options: dict[str, Any] = {"img_size": size} if cut is _transformer else {}
        if weights:
            options |= {"pretrained": True, "pretrained_cfg_overlay": {"file": str(weights)}}
        return cut(timm.create_model(name, num_classes=0, **options))

    return Architecture(build, f"timm/{name}", **facts)


PUBLISHED = {
    "dinov2-small": _from_timm("vit_small_patch14_dinov2.lvd142m", _transformer),
    "dinov2-base": _from_timm("vit_base_patch14_dinov2.lvd142m", _transformer),
    "convnext-tiny": _from_timm("convnext_tiny.fb_in22k", _convnext),
    "efficientnet-b0": _from_timm("efficientnet_b0.ra_in1k", _efficientnet),
    "resnet-18": _from_timm("resnet18.a1_in1k", _resnet),
    "resnet-50": _from_timm("resnet50.a1_in1k", _resnet),
    "resnet-101": _from_timm("resnet101.a1h_in1k", _resnet),
    "densenet-201": _from_timm("densenet201.tv_in1k", _densenet),
    "inception-v3": _from_timm("inception_v3.tv_in1k", _inception, mean=HALF, std=HALF),
    "inception-resnet-v2": _from_timm(
        "inception_resnet_v2.tf_in1k", _inception_resnet, mean=HALF, std=HALF
    ),
    "xception": _from_timm("legacy_xception.tf_in1k", _xception, mean=HALF, std=HALF),
    "vgg-19": _from_timm("vgg19.tv_in1k", _vgg, licence="BSD-3-Clause"),
}
