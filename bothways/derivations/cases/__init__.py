"""The problems that a derivation is tried on, each with its correct answers."""
