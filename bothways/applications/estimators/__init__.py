"""The bias, variance and consistency of estimators."""
