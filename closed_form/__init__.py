"""Conjugate solutions, on NumPy and SciPy alone. One file per family."""
