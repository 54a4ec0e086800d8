.PHONY: attach-under-load

attach-under-load: all
	$(PYTHON) tests/acceptance/attach_under_load.py
