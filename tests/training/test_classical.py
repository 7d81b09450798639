import cv2
import numpy as np
import pytest
from scipy import stats

from sonopinion.training.classical.features import lesion_features

GREY = np.random.default_rng(0).gamma(4, 15, (200, 200)).clip(0, 255).astype(np.uint8)


def ellipse(across, down):
    return cv2.ellipse(np.zeros((200, 200), np.uint8), ((100, 100), (across, down), 0), 255, -1)


def test_the_38_features_see_only_the_lesion():
    mask = ellipse(120, 60)
    features = lesion_features(GREY, mask)
    assert len(features) == 38
    assert features == lesion_features(np.where(mask, GREY, 255).astype(np.uint8), mask)
    inside = GREY[mask > 0].astype(float)
    assert features["skewness"] == pytest.approx(stats.skew(inside))
    assert features["kurtosis"] == pytest.approx(stats.kurtosis(inside, fisher=False))


def test_shape_features_of_known_shapes():
    disc, wide, tall = (
        lesion_features(GREY, ellipse(*s)) for s in ((90, 90), (120, 60), (60, 120))
    )
    assert (disc["circularity"], disc["compactness"]) == pytest.approx((1, 1), abs=0.03)
    assert (wide["elongation"], wide["maximum chord"]) == pytest.approx((0.5, 120), rel=0.03)
    assert (wide["orientation"], tall["orientation"]) == pytest.approx((0, np.pi / 2), abs=0.03)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [1, 2, 30])
def test_a_flat_or_tiny_lesion_has_finite_features(side):
    mask = np.zeros((200, 200), np.uint8)
    mask[:side, :side] = 255
    assert np.isfinite(list(lesion_features(np.zeros_like(mask), mask).values())).all()
