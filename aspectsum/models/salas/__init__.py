"""SALAS: probes and the aspect information loss on a pretrained transformer."""
