"""The aspect-aware pointer-generators of Frermann and Klementiev (2019)."""
