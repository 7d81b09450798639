"""A result as a structured report, a secondary capture and presentation states."""
