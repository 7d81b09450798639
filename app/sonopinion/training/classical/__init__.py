"""The feature-fusion study's baseline: features of an outlined lesion, and a classifier."""
