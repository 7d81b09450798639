"""The record: cases, lesions, opinions, readings and outcomes."""
