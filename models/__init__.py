"""Textbook PyMC models, one to a file. Nothing here knows a closed form."""
