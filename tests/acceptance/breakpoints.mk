# `make breakpoint-counts [METHODS="Type.Method ..."]`

.PHONY: breakpoint-counts
breakpoint-counts: all
	$(PYTHON) tests/acceptance/breakpoint_counts.py $(METHODS)

# `make line-counts [SEEDS=1-20] [RUNTIME=net10]`
.PHONY: line-counts
line-counts: all
	$(PYTHON) tests/acceptance/line_counts.py $(or $(RUNTIME),net10) $(subst -, ,$(or $(SEEDS),1-20))
