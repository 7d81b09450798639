"""Frames and boxes in, an opinion out. Knows no database and no HTTP."""
