"""The public functions, and results that show themselves."""
