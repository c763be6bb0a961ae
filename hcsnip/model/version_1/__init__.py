"""Models saved in format version 1, which assign patients by their distance to mean profiles."""
