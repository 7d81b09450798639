"""Data sets, augmentation, recipes, fitting, search and cross-validation."""
