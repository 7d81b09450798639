"""The networks, defined once, in PyTorch. Nothing else in the engine imports it."""
