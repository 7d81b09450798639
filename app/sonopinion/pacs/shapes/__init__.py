"""Boxes that were drawn in another program and sent as a presentation state or a report."""
