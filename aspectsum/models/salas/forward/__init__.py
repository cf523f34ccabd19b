"""The forward pass over whole sequences, without padding and with kernels that save time or memory."""
