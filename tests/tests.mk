# `make test` and `make lint`, and the C programs that the tests use.

.PHONY: test check unit tools integration lint lint-format lint-tidy lint-ruff lint-mypy format

test:
	.ci/setup test
	$(MAKE) $(PARALLEL) all tools $(UNIT_TESTS)
	$(MAKE) check

export PYTHONPATH := $(CURDIR)/tests

# The tests without the set-up. A fragment joins them with `check: its-target`.
check: unit integration

# CUnit, one binary a file, under the sanitizers. `make unit T=arena` runs arena_test.c alone.
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst tests/unit/%.c,build/unit/%,$(wildcard tests/unit/$(or $T,*)_test.c))
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))
SANITIZED := build/sanitized/everything.a

build/sanitized/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC    $< (sanitized)"
	$(COMPILE) $(SANITIZE) -c $< -o $@

$(SANITIZED): build/objects/sources $(patsubst %.c,build/sanitized/%.o,$(UNIT_SUPPORT) \
        $(filter-out $(EXTENSION_SOURCES) plugin/cli/main.c,$(SOURCES)))
	$(ARCHIVE)

build/unit/%: build/sanitized/tests/unit/%.o $(SANITIZED)
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) $(INPUTS) -lcunit $(LIBRARIES) -o $@

unit: $(UNIT_TESTS)
	failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

# tests/tools/NAME.c becomes build/tools/NAME, and may call any of the shared code.
tools: $(patsubst tests/tools/%.c,build/tools/%,$(wildcard tests/tools/*.c))

build/tools/%: build/objects/tests/tools/%.o $(SHARED)
	@mkdir -p $(@D)
	$(LINK) $(INPUTS) $(LIBRARIES) -o $@

# Real GDBs on real runtimes. `make integration K=launcher` selects as `pytest -k` does.
integration: all tools
	$(PYTHON) -m pytest tests -n $(JOBS) $(if $K,-k '$K')

# `make lint FILES="a.c b.py"` and `make format FILES=...` take only those files.
FILES ?= $(shell find jit plugin gdbscripts tests -name '*.[ch]' -o -name '*.py' -o -name '*.pyi')
C_FILES = $(filter %.c %.h,$(FILES))
PYTHON_FILES = $(filter %.py %.pyi,$(FILES))
RUFF := $(TOOLS)/lint/bin/ruff
MYPY := $(TOOLS)/lint/bin/mypy

lint:
	.ci/setup lint
	$(MAKE) $(PARALLEL) --keep-going lint-format lint-ruff lint-mypy lint-tidy

lint-format:
	$(if $(C_FILES),clang-format --dry-run -Werror $(C_FILES))

lint-ruff:
	$(if $(PYTHON_FILES),$(RUFF) check -q $(PYTHON_FILES))
	$(if $(PYTHON_FILES),$(RUFF) format -q --diff $(PYTHON_FILES))

lint-mypy:
	$(if $(filter gdbscripts/%,$(PYTHON_FILES)),$(MYPY) $(wildcard gdbscripts/*/))
	$(if $(filter gdbscripts/%,$(PYTHON_FILES)),$(MYPY) --scripts-are-modules gdbscripts/jitlens.py)
	$(if $(filter tests/support/%,$(PYTHON_FILES)),$(MYPY) tests/support)

lint-tidy: $(patsubst %.c,build/tidy/%.ok,$(filter %.c,$(FILES)))

build/tidy/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics
	touch $@

format:
	$(if $(C_FILES),clang-format -i $(C_FILES))
	$(if $(PYTHON_FILES),$(RUFF) check -q --fix-only $(PYTHON_FILES))
	$(if $(PYTHON_FILES),$(RUFF) format -q $(PYTHON_FILES))
