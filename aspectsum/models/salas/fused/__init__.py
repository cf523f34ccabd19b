"""Inference for the common architectures, written once: BART, T5, Llama, Qwen and GPT-2.

`architectures` reads a model of transformers as a `Stack` or two, and `FusedStep` decodes with any of them.
The plain counterpart is transformers' own forward and cache, which every other architecture uses.
"""
