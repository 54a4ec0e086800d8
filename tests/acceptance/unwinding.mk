# `make interrupts [OPTIONS="--count 50 --gdb gdb18"]` and `make soak [OPTIONS="--seconds 60"]`.
.PHONY: interrupts soak

interrupts soak: all
	$(PYTHON) tests/acceptance/$@.py $(OPTIONS)

build/tools/precompiled_frames: $(call objects_of,jit/coreclr/frames.c jit/coreclr/epilogues.c)
