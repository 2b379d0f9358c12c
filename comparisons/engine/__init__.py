"""The PyMC side: compile a model, find its optimum, sample it. Nothing here sees a closed form.

tensors → symbolic → coordinates → compiled turn a `pm.Model` into graphs, and `flat` turns those
into machine code. `Target` binds them to one problem's numbers. `Fit` finds its peak and its
transport map, which the samplers use.
"""
