"""Judges logical stacks against generated programs whose true stacks come from a debug build."""
