"""Typed formulas: split into tokens, parsed and evaluated, but never run as Python."""
