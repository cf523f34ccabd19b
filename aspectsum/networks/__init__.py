"""What the neural families share: tokens, probes and calibration. It knows nothing of Lightning."""
