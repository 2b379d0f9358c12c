"""Check a user's own formula against the closed form, and name the mistake if there is one.

`cases` makes the problems, `formulas` parses typed formulas, `calling` runs the user's work, and
`diagnosis` looks for the cause of a wrong answer. `checking` runs these steps in order, for
`report` (which holds `check_derivation`) and for `hand_ins` (which marks whole files).
"""
