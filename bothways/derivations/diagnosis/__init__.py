"""Name the mistake in a wrong derivation, and find a small problem that shows it."""
