"""Augmented views of every example, kept on disk as a backbone's frozen stem leaves them.

The stem never changes, so each view passes through it once, for all the folds that follow.
"""

import shutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from sonopinion.engine.manifest import Branch
from sonopinion.engine.networks.branch import OUTLINE_UPSCALE, BranchNetwork
from sonopinion.imaging.crops import plan_crop
from sonopinion.imaging.frame import Pixels
from sonopinion.training.augment import Picture, augment
from sonopinion.training.examples import Examples, Rows
from sonopinion.training.hardware import Hardware
from sonopinion.training.recipe import MemberRecipe

PLAIN = -1
"""The view without augmentation, which is the one that is scored."""
STACKED_SHARE = 0.3
_BATCH = 16


@dataclass(frozen=True, slots=True, eq=False)
class View:
    stems: NDArray[np.float16]
    masks: Pixels
    sources: Rows
    """For each row, the rows that fill its three channels."""


@dataclass(frozen=True)
class ViewCache:
    folder: Path
    examples: Examples
    member: MemberRecipe
    branch: Branch
    seed: int
    hardware: Hardware

    def view(self, number: int, network: BranchNetwork, advance: Callable[[int], None]) -> View:
        folder = self.folder / f"view{number}"
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            self._write(partial, number, network, advance)
            partial.rename(folder)
        return View(*(np.load(folder / f"{part}.npy", "r") for part in View.__match_args__))

    def _write(
        self, folder: Path, number: int, network: BranchNetwork, advance: Callable[[int], None]
    ) -> None:
        count, side = len(self.examples), network.map_shape[1] * OUTLINE_UPSCALE
        sources = self._sources(number)
        masks = np.zeros((count, side, side), np.uint8)
        stems = None
        for start in range(0, count, _BATCH):
            rows = range(start, min(start + _BATCH, count))
            pixels, masks[rows] = zip(
                *(self._input(number, row, sources[row], side) for row in rows), strict=True
            )
            with torch.no_grad(), self.hardware.autocast():
                output = network.stem(self.hardware.tensor(np.stack(pixels))).half().cpu()
            if stems is None:
                shape = (count, *output.shape[1:])
                stems = np.lib.format.open_memmap(folder / "stems.npy", "w+", np.float16, shape)
            stems[rows] = output.numpy()
            advance(len(rows))
        np.save(folder / "masks.npy", masks)
        np.save(folder / "sources.npy", sources)

    def _input(self, number: int, row: int, sources: Rows, side: int) -> tuple[Pixels, Pixels]:
        """The three channels, and the first one's mask on the outline's grid."""
        pictures = {source: self._picture(number, row, source) for source in set(sources)}
        crops = {s: self._cut(p, p.grey, self.branch.size) for s, p in pictures.items()}
        first = pictures[row]
        return np.stack([crops[source] for source in sources]), self._cut(first, first.mask, side)

    def _cut(self, picture: Picture, image: Pixels, size: int) -> Pixels:
        return plan_crop(self.branch.crop, size, picture.box, *image.shape[::-1]).cut(image)

    def _picture(self, number: int, row: int, source: int) -> Picture:
        picture = self.examples.items[source].picture()
        if number == PLAIN:
            return picture
        rng = np.random.default_rng([self.seed, self._stream, number, row, source])
        return augment(picture, self.member.views.augment, rng)

    @cached_property
    def _stream(self) -> int:
        """Members that crop differently get different views, which makes them err differently."""
        return zlib.crc32(self.branch.crop.encode())

    def _sources(self, number: int) -> Rows:
        """A share of the rows, the same for both labels, is stacked with two other images.

        They are the lesion's other planes, or else images of the same label from the same site.
        """
        examples = self.examples
        sources = np.repeat(examples.all_rows[:, None], 3, axis=1)
        if self.member.planes == "each" or number == PLAIN:
            return sources
        lesions = np.array([item.lesion for item in examples.items])
        rng = np.random.default_rng([self.seed, number])
        for row in np.flatnonzero(rng.random(len(examples)) < STACKED_SHARE):
            partners = (lesions == lesions[row]) & (examples.all_rows != row)
            if not partners.any():
                same_site = examples.sites == examples.sites[row]
                partners = same_site & (examples.labels == examples.labels[row])
            sources[row, 1:] = rng.choice(np.flatnonzero(partners), 2)
        return sources
