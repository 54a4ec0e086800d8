"""Inline decisions and annotated disassembly, as text and as a page."""
