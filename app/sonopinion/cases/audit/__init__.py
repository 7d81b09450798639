"""The model and the readers against what the lesions turned out to be."""
