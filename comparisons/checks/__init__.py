"""The six kinds of check. Those in `density` are exact up to rounding; the others use draws."""
