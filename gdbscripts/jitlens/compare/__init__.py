"""Runs the program twice, optimized and unoptimized, and explains what differs."""
