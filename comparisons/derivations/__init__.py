"""Check a user's own formula against the closed form, and name the mistake if there is one.

`trials` makes the problems, `derivation` calls the formula, `judging` compares the two answers,
`diagnosis` looks for the cause, `shrinking` finds a counterexample, and `checking` runs them all.
"""
