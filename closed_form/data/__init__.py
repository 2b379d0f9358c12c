"""Reading flips, labels and tables, and lining up pandas objects."""
