"""Cores and running processes: opening them, and what `jitlens report` says of them."""
