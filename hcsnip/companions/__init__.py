"""Methods that surround tree snipping. Matrices are samples × features."""
