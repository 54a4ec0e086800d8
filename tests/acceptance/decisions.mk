# The decisions of a whole run of Roslyn against the runtime's own events. RUNTIME=net9 picks one.

.PHONY: decisions
decisions: all
	PYTHONPATH=tests $(PYTHON) tests/acceptance/decisions.py $(RUNTIME)
