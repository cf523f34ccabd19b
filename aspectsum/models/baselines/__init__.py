"""The comparison systems of the papers. Their public names are in `aspectsum.baselines`."""
