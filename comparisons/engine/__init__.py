"""The PyMC side: compile a model, find its optimum, sample it. Nothing here sees a closed form.

tensors → symbolic → coordinates → compiled turn a `pm.Model` into functions, once. `Target` binds
those to one problem's numbers. `Fit` finds its peak and its transport map, which the samplers use.
"""
