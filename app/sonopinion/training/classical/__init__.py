"""The feature-fusion study's baseline: hand-made features of an outlined lesion, and a classifier."""
