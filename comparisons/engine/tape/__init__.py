"""Run a small PyTensor graph as machine code, with no wait for a compiler.

Compiling a new model's gradient takes seconds, and sampling it takes a twentieth of a second. But
all models are made of the same few operations. So PyTensor's code for each operation is compiled
only once, as a kernel (`kernels`). A graph then becomes a tape (`recording`): a list that says
which kernel to call on which cells of one array of numbers.

No mathematics is written here. The density, its gradient and each operation are PyTensor's own.
"""
