"""Harvested cases: their files, and a whole port checked against them without R."""
