"""The scikit-learn estimators and their evidence. Matrices are samples × features."""
