"""Refitting a bundle's calibration and thresholds to the site's own outcomes."""
