"""Call the user's function or formula, read its answer, and compare that with the correct one."""
