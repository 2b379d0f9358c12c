"""Arithmetic that keeps its digits where the textbook's arrangement would lose them."""
