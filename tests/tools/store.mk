# The toy JIT is a library with the real one's name, so that GDB and the plugin treat it alike.
build/tools/toy/libjitlens.so: $(SHARED) \
        $(call objects_of,tests/tools/toy_jit.c tests/unit/random_record.c)
	@mkdir -p $(@D)
	$(LINK_SHARED) $(filter %.o,$^) $(SHARED) $(GUEST_LIBRARIES) -o $@

build/tools/toy_jit: build/tools/toy/libjitlens.so
	$(LINK) -L$(<D) -ljitlens -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/toy' -o $@

# Run this once for each new STORE_VERSION, and keep the older samples.
.PHONY: store-sample
store-sample: build/tools/toy_jit
	$< low=Toy.First fill=3 high=Toy.Second \
	    save=tests/samples/store-$(shell sed -n 's/.*STORE_VERSION = \(.*\),/\1/p' jit/agent/store.h).bin
