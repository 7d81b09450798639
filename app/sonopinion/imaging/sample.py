"""A simulated lesion, so that the service can be tried with no patient's images.

Scatterers in layered tissue are blurred by a pulse, which gives true speckle, and then
compressed as a scanner does.
"""

import cv2
import numpy as np
from numpy.random import Generator

from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Floats, Frame, Pixels, Plane, Spacing

WIDTH, HEIGHT = 640, 480
SPACING = Spacing(0.07, 0.07)

# Share of the depth, and echo in decibels: skin, fat, gland, fat, fascia, muscle, lung.
_DEPTHS = (0, 0.04, 0.06, 0.2, 0.27, 0.55, 0.62, 0.68, 0.7, 0.73, 0.86, 0.88, 0.92, 1)
_ECHOES = (0, -3, -14, -15, -5, -6, -16, -16, -5, -19, -21, -10, -27, -33)
_RANGE_DB = 42


def simulated_sample(seed: int = 0) -> list[Plane]:
    """Two planes of one irregular, shadowing mass."""
    rng = np.random.default_rng(seed)
    return [_plane(rng, across, down) for across, down in ((84, 66), (70, 68))]


def _plane(rng: Generator, across: int, down: int) -> Plane:
    mass = _mass(rng, across, down)
    inside = np.asarray(cv2.GaussianBlur(mass.astype(np.float32), (0, 0), 4))
    echo = _tissue(rng) * (1 - inside) + (-31 + 2.5 * _texture(rng, 5, 3)) * inside
    shadow = cv2.GaussianBlur(np.cumsum(inside, axis=0), (0, 0), 8) * 0.05 * (1 - inside)
    decibels = echo - shadow + _speckle(rng)
    grey = (255 * (1 + decibels / _RANGE_DB).clip(0, 1) ** 1.5).astype(np.uint8)
    cv2.putText(grey, "SIMULATED", (12, HEIGHT - 14), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 220)
    return Plane(Frame(grey), Box(*cv2.boundingRect(mass)), SPACING)


def _mass(rng: Generator, across: int, down: int) -> Pixels:
    angles = np.linspace(0, 2 * np.pi, 240)
    radius = 1 + sum(
        rng.uniform(0.1, 0.3) / lobes**0.7 * np.cos(lobes * angles + rng.uniform(0, 2 * np.pi))
        for lobes in range(3, 12)
    )
    x = WIDTH * rng.uniform(0.45, 0.55) + across * radius * np.cos(angles)
    y = HEIGHT * 0.38 + down * radius * np.sin(angles)
    mass = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.fillPoly(mass, [np.column_stack([x, y]).astype(np.int32)], 1)
    return mass


def _tissue(rng: Generator) -> Floats:
    depth = np.linspace(0, 1, HEIGHT)[:, None]
    waves = 0.035 * _texture(rng, 60, 30) * np.minimum(depth * 6, 1)
    layers = np.interp(depth + waves, _DEPTHS, _ECHOES)
    strands = 3.2 * _texture(rng, 16, 2.2) + 2 * _texture(rng, 22, 8)
    columns = np.arange(WIDTH) + np.zeros_like(depth)
    rows = depth * HEIGHT + waves * HEIGHT
    bent = cv2.remap(
        strands,
        columns.astype(np.float32),
        rows.astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REFLECT,
    )
    return np.asarray(layers + bent - 8, np.float32)


def _speckle(rng: Generator) -> Floats:
    """In decibels, averaged over a few steering angles as in compound imaging."""
    power = np.mean([_texture(rng, 2.6, 1) ** 2 for _ in range(8)], axis=0)
    return np.asarray(10 * np.log10(power), np.float32)


def _texture(rng: Generator, across: float, down: float) -> Floats:
    """Noise of unit spread whose grain has this size in pixels."""
    noise = rng.standard_normal((HEIGHT, WIDTH), np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), sigmaX=across, sigmaY=down)
    return np.asarray(smooth / smooth.std(), np.float32)
