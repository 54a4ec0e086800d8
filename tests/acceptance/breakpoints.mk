# `make breakpoint-counts [METHODS="Type.Method ..."]`

.PHONY: breakpoint-counts
breakpoint-counts: all
	$(PYTHON) tests/acceptance/breakpoint_counts.py $(METHODS)
