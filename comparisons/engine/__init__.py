"""The PyMC side: compile a model, find its optimum, sample it. Nothing here sees a closed form.

tensors → symbolic → coordinates → compiled turn a `pm.Model` into functions, once. `Target` binds
those to one problem's numbers. optimise → chart → samplers do the work that `Fit` strings together.
"""
