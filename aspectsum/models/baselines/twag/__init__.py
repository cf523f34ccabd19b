"""TWAG (Zhu and others, 2021), made of the pointer-generator's parts."""
