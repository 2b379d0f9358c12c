"""Textbook PyMC models, one file per family. Nothing here knows a closed form."""
