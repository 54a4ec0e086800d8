# libFuzzer under ASan and UBSan. tests/fuzz/NAME_fuzzer.c is a target, and the function NAME of
# seeds.py writes its first inputs. Add the sources that it needs to FUZZED_SOURCES.
#     make fuzz                          a short run of each, the same every time
#     make fuzz T=pdb FUZZ_SECONDS=600   a long run of one; its corpus stays in build/fuzz

.PHONY: fuzz
check: fuzz

FUZZED_SOURCES := $(call sources_in,jit/base jit/metadata jit/record plugin/inference) \
    jit/attribution/machine_code.c jit/attribution/capstone_memory.c
FUZZED_SOURCES += $(wildcard jit/symfile/*.c jit/diagnostics/*.c plugin/target/*.c) \
    jit/agent/store.c tests/unit/store_image.c
FUZZED_SOURCES += $(wildcard plugin/values/*.c) plugin/analysis/json.c \
    $(addprefix jit/values/,captures.c local_names.c type_entry.c types.c)
FUZZERS := $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/$(or $T,*)_fuzzer.c))
FUZZ_LENGTH = $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=3000)
FUZZ_CC := $(strip $(shell command -v ccache) clang)

build/fuzz/objects/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC    $< (for fuzzing)"
	$(FUZZ_CC) $(LANGUAGE) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

build/fuzz/fuzzed.a: $(patsubst %.c,build/fuzz/objects/%.o,$(FUZZED_SOURCES)) build/objects/sources
	$(ARCHIVE)

build/fuzz/%_fuzzer: build/fuzz/objects/tests/fuzz/%_fuzzer.o build/fuzz/fuzzed.a
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $(INPUTS) $(LIBRARIES) -o $@

fuzz: $(FUZZERS:%=fuzz-%)

fuzz-%: build/fuzz/%_fuzzer
	$(if $(FUZZ_SECONDS),,rm -rf $<.corpus)
	$(PYTHON) -m fuzz.seeds $* $<.corpus
	$< $(FUZZ_LENGTH) -timeout=20 -artifact_prefix=$<- $<.corpus 2> $<.log || \
	    { tail -n 60 $<.log; exit 1; }
	echo "  FUZZ  $*: $$(tail -n 1 $<.log)"

fuzz-store: build/tools/toy_jit
