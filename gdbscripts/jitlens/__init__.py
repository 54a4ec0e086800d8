"""GDB commands and a Python API for optimized .NET code."""
