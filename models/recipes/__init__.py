"""Each family's Recipe, and the distributions that PyMC lacks."""
