# `make bench T="roslyn startup"` takes only the measures whose names contain one of those words.
.PHONY: bench

bench: all tools
	$(PYTHON) -m bench $(if $(ROUNDS),--rounds $(ROUNDS)) $T
