"""Check the functions in hand-in files: the work behind `bothways check FILE.py`."""
