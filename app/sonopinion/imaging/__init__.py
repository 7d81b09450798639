"""Bytes to calibrated grey frames; boxes, crops and plane stacks."""
