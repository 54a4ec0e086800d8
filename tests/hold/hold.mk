.PHONY: hold

# A million dynamic methods, thousands of collectible assemblies, and a failure of each allocation.
hold: all
	HOLD_FULL_SIZE=1 $(PYTHON) -m pytest tests/hold -rP --show-capture=no --durations=0 $(if $K,-k '$K')
