.PHONY: check-metadata

# The readers against System.Reflection.Metadata, on every assembly of the SDK and the runtimes.
check-metadata: build/tools/metadata_dump
	$(PYTHON) -m metadata.comparison
