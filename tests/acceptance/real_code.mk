# `make real-code OPTIONS="roslyn --max-stops 20"` is a quick form.
.PHONY: real-code

real-code: all
	$(PYTHON) tests/acceptance/real_code.py $(OPTIONS)
