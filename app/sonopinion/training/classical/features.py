"""Eighteen first-order, twelve texture and eight shape features of an outlined lesion.

The paper names them without formulas. These are the definitions that are usual in radiomics.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist
from skimage.feature import graycomatrix, graycoprops
from skimage.measure import regionprops

from sonopinion.imaging.frame import Pixels

_LEVELS = 32
_DIRECTIONS = np.arange(4) * np.pi / 4

Features = dict[str, float]


def lesion_features(grey: Pixels, mask: Pixels) -> Features:
    x, y, width, height = cv2.boundingRect(mask)
    grey, inside = grey[y : y + height, x : x + width], mask[y : y + height, x : x + width] > 0
    return _first_order(grey[inside]) | _texture(grey, inside) | _shape(inside)


def _first_order(pixels: Pixels) -> Features:
    values = pixels.astype(np.float64)
    shares = np.bincount(pixels) / len(pixels)
    p10, p25, median, p75, p90 = np.percentile(values, [10, 25, 50, 75, 90], method="nearest")
    middle = values[(values >= p10) & (values <= p90)]
    variance, skewness, kurtosis = _moments(values)
    return {
        "energy": np.square(values).sum(),
        "entropy": -shares[shares > 0] @ np.log2(shares[shares > 0]),
        "minimum": values.min(),
        "10th percentile": p10,
        "90th percentile": p90,
        "maximum": values.max(),
        "mean": values.mean(),
        "median": median,
        "interquartile range": p75 - p25,
        "range": np.ptp(values),
        "mean absolute deviation": np.abs(values - values.mean()).mean(),
        "robust mean absolute deviation": np.abs(middle - middle.mean()).mean(),
        "root mean square": np.sqrt(np.square(values).mean()),
        "standard deviation": np.sqrt(variance),
        "skewness": skewness,
        "kurtosis": kurtosis,
        "variance": variance,
        "uniformity": np.square(shares).sum(),
    }


def _texture(grey: Pixels, inside: NDArray[np.bool_]) -> Features:
    """On 32 levels that span the lesion's own range. Level 0 is outside it, and isn't counted."""
    values = grey[inside].astype(np.int32)
    levels = np.zeros_like(grey)
    levels[inside] = 1 + (values - values.min()) * _LEVELS // (np.ptp(values) + 1)
    by_direction = graycomatrix(levels, [1], _DIRECTIONS, _LEVELS + 1, symmetric=True)
    pairs = by_direction[1:, 1:].sum(axis=3, keepdims=True)
    shares = pairs[..., 0, 0] / max(pairs.sum(), 1)
    level = np.arange(1, _LEVELS + 1)
    moments = _moments(levels[inside].astype(np.float64))
    names = (
        "energy",
        "contrast",
        "correlation",
        "homogeneity",
        "variance",
        "entropy",
        "dissimilarity",
    )
    return {
        **dict(
            zip(("global variance", "global skewness", "global kurtosis"), moments, strict=True)
        ),
        **{f"GLCM {name}": graycoprops(pairs, name).item() for name in names},
        "GLCM sum average": (shares * np.add.outer(level, level)).sum(),
        "GLCM autocorrelation": level @ shares @ level,
    }


def _shape(inside: NDArray[np.bool_]) -> Features:
    mask = inside.astype(np.uint8)
    region = regionprops(mask)[0]
    contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    hull = cv2.convexHull(contour)
    radii = np.linalg.norm(contour[:, 0, ::-1] - region.centroid, axis=1)
    radii /= max(radii.max(), 1)
    chord = pdist(hull[:, 0]).max(initial=1)
    return {
        "circularity": 4 * np.pi * region.area / max(region.perimeter_crofton, 1) ** 2,
        "elongation": region.axis_minor_length / max(region.axis_major_length, 1),
        "compactness": region.equivalent_diameter_area / chord,
        "roughness": cv2.arcLength(contour, True) / max(cv2.arcLength(hull, True), 1),
        "orientation": np.pi / 2 - abs(region.orientation),  # of the long axis, from the skin
        "radial distance deviation": radii.std(),
        "maximum chord": chord,
        "second moment": region.moments_hu[0],
    }


def _moments(values: NDArray[np.float64]) -> tuple[float, float, float]:
    """Variance, skewness and kurtosis. A flat lesion has none of them."""
    variance = float(values.var())
    standard = (values - values.mean()) / (np.sqrt(variance) or 1)
    squares = standard * standard
    return variance, float((squares * standard).mean()), float((squares * squares).mean())
