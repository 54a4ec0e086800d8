# The library's cost for a method of 100,000 IL instructions, and for one with 6,000 inlinees.

.PHONY: large-methods
large-methods: all
	PYTHONPATH=tests $(PYTHON) tests/acceptance/large_methods.py
