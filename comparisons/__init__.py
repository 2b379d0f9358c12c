"""Where the two sides meet: the catalog, problems, and every kind of verdict."""
