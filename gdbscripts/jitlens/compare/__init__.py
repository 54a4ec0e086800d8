"""Runs the program twice, optimized and unoptimized, and explains what differs."""

DEFAULT_MAX_STOPS = 1000
DEFAULT_TIMEOUT = 600
