"""The saved folder, checkpoints, their formats, and the rule of trust."""
