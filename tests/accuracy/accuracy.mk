# make accuracy [SEEDS=1-200] [RUNTIME="net8 mono6.8"] [MODE=optimized|tiered] [SHOW=wrong|none]
#     [GDB=gdb18] [TOGETHER=1]

.PHONY: accuracy
accuracy: all
	PYTHONPATH=tests $(PYTHON) -m accuracy $(if $(SEEDS),--seeds $(SEEDS)) \
	    $(if $(RUNTIME),--runtime $(RUNTIME)) $(if $(MODE),--mode $(MODE)) \
	    $(if $(SHOW),--show $(SHOW)) $(if $(GDB),--gdb $(GDB)) $(if $(TOGETHER),--together)
