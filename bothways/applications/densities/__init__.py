"""Estimating a density, with a model or with Parzen windows."""
