"""Integrals that have no formula: a Gauss–Legendre rule on a line, and a grid beyond that."""
