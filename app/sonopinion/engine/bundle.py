"""A bundle on disk: `manifest.json`, and safetensors files that the manifest has checksums of."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from safetensors.numpy import load_file, save

from sonopinion.engine.head import Head
from sonopinion.engine.manifest import Branch, Manifest, Member, explain_invalid
from sonopinion.engine.pretrained import verified
from sonopinion.errors import BundleError
from sonopinion.imaging.frame import Floats, Pixels
from sonopinion.resources import SHIPPED_BUNDLE

MANIFEST = "manifest.json"
TRAINING_IMAGES = "training-images.txt"
FINDER = "finder.safetensors"
GATE = "gate.safetensors"


@dataclass(frozen=True, slots=True)
class Network:
    """A branch, and where its trained weights are."""

    branch: Branch
    file: str
    prefix: str

    @property
    def name(self) -> str:
        return f"{self.file}/{self.prefix}"


@dataclass(frozen=True, slots=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path | None = None) -> Self:
        """Read the manifest and check every file against it. By default, the shipped bundle."""
        folder = folder or SHIPPED_BUNDLE
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
            for name, sha256 in manifest.checksums.items():
                verified(folder / name, sha256)
        except OSError as error:
            raise BundleError(f"{folder} is not a whole bundle: {error}") from None
        except ValidationError as error:
            raise BundleError(f"{folder / MANIFEST}: {explain_invalid(error)}") from None
        bundle = cls(folder, manifest)
        needed = {TRAINING_IMAGES, *(network.file for network in bundle.networks.values())}
        if unlisted := ", ".join(sorted(needed - set(manifest.checksums))):
            raise BundleError(f"{folder / MANIFEST} has no checksum of {unlisted}")
        return bundle

    @property
    def name(self) -> str:
        """The given name and a digest of all else, so that no two bundles are taken for one."""
        stated = self.manifest.model_dump(mode="json", exclude_defaults=True)
        digest = hashlib.sha256(json.dumps(stated, sort_keys=True).encode()).hexdigest()
        return f"{self.manifest.name}+{digest[:8]}"

    @property
    def networks(self) -> dict[str, Network]:
        manifest = self.manifest
        found = [network for member in manifest.members for network in member_networks(member)]
        found.append(sole_network(manifest.gate.branch, GATE))
        if manifest.finder:
            found.append(sole_network(manifest.finder, FINDER))
        return {network.name: network for network in found}

    def weights(self, network: Network) -> dict[str, Floats]:
        return part(self.tensors(network.file), network.prefix)

    def tensors(self, file_name: str) -> dict[str, Floats]:
        return load_file(self.folder / file_name)

    def head(self, member: Member) -> Head:
        tensors = part(self.tensors(member_file(member.name)), "head.")
        return Head.from_tensors(tensors, flatten=member.head.pooling == "flatten")

    def training_images(self) -> frozenset[str]:
        """The `image_digest` of each image that it was trained on."""
        return frozenset((self.folder / TRAINING_IMAGES).read_text().split())

    def revise(self, folder: Path, **changes: Any) -> "Bundle":
        """A copy in `folder` with the same networks and other settings."""
        files = {name: (self.folder / name).read_bytes() for name in self.manifest.checksums}
        return write_bundle(folder, files, **(dict(self.manifest) | changes))


def write_bundle(folder: Path, files: Mapping[str, bytes], **fields: Any) -> Bundle:
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = Manifest(**(fields | {"checksums": checksums}))
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
    return Bundle(folder, manifest)


def member_file(name: str) -> str:
    return f"member-{name}.safetensors"


def member_networks(member: Member) -> list[Network]:
    file = member_file(member.name)
    return [Network(branch, file, branch_prefix(n)) for n, branch in enumerate(member.branches)]


def sole_network(branch: Branch, file: str) -> Network:
    return Network(branch, file, branch_prefix(0))


def branch_prefix(number: int) -> str:
    return f"branch{number}."


def member_tensors(branches: Sequence[Mapping[str, Floats]], head: Head) -> dict[str, Floats]:
    tensors = prefixed(head.tensors(), "head.")
    for number, branch in enumerate(branches):
        tensors |= prefixed(branch, branch_prefix(number))
    return tensors


def prefixed(tensors: Mapping[str, Floats], prefix: str) -> dict[str, Floats]:
    return {prefix + name: value for name, value in tensors.items()}


def part(tensors: Mapping[str, Floats], prefix: str) -> dict[str, Floats]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def tensor_file(tensors: Mapping[str, Floats]) -> bytes:
    return save(dict(tensors))


def digest_file(digests: Iterable[str]) -> bytes:
    return "".join(f"{digest}\n" for digest in sorted(set(digests))).encode()


def image_digest(grey: Pixels) -> str:
    """Names an image by its pixels, whatever file it came in."""
    return hashlib.sha256(grey.tobytes()).hexdigest()[:16]
