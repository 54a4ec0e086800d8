"""The source files that a PDB names."""

import os

# Far above any file that people write, and a PDB may name any path at all.
_LARGEST_FILE = 16 << 20


def read_lines(path: str) -> list[str]:
    """Empty if the file is not on this machine."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_FILE:
            return []
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return [line.rstrip("\n") for line in file]
    except OSError:
        return []
