"""GraphRNN on the CPU, compiled from the rows to the gradients.

`ggen_plugins.graphrnn.network` has the same arithmetic in torch, for other devices and as the
oracle. `packing` lays its weights out for the kernels, `dense` and `gru` are the layers,
`learning` and `growing` the two passes through them, and `network` drives these from Python.
"""
