# `make` builds build/bin/jitlens, which works in place: build/ has the layout of an installed copy.
# Sources are found by wildcard. The fragments tests/*/*.mk add the targets that check the product.

VERSION := 0.1.0
PREFIX ?= /usr/local
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jitlens
JOBS ?= $(shell nproc)
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

# Any Python from 3.11 on will do for the stable ABI. The first on PATH is often not the system's.
PYTHON ?= /usr/bin/python3
PYTHON_INCLUDE ?= $(dir $(firstword $(wildcard /usr/include/python3*/Python.h) ./))

ifeq ($(origin CC),default)
CC := $(strip $(shell command -v ccache) gcc)
endif
CFLAGS ?= -O3 -g -flto=auto
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
    -Wno-format-nonliteral -Wno-missing-field-initializers $(if $(CI),-Werror)
LANGUAGE := -std=gnu11 -I. -isystem $(PYTHON_INCLUDE) -isystem /usr/include/mono-2.0 \
    -D_GNU_SOURCE -DPy_LIMITED_API=0x030B0000 -DJITLENS_VERSION='"$(VERSION)"'
CODE := -fPIC -fno-plt -fvisibility=hidden -fexceptions -ffunction-sections -fdata-sections -pthread \
    -ffile-prefix-map='$(CURDIR)'=.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CODE) $(CPPFLAGS) -MMD -MP
LINK = $(CC) $(CODE) $(CFLAGS) -Wl,--gc-sections,--as-needed,-z,relro $(LDFLAGS)
LINK_SHARED = $(LINK) -shared -Wl,--exclude-libs,ALL

# The library is a guest in any process or container, so it needs nothing but the C library.
GUEST_LIBRARIES := jit/capstone_x86_only.ld -l:libcapstone.a -l:libdeflate.a -l:libxxhash.a \
    -static-libgcc -ldl -lm
LIBRARIES := -ldwarf $(GUEST_LIBRARIES)

sources_in = $(sort $(wildcard $(foreach folder,$1,$(folder)/*.c $(folder)/*/*.c)))
objects_of = $(patsubst %.c,build/objects/%.o,$1)

ADAPTER_SOURCES := $(call sources_in,jit/coreclr jit/mono)
EXTENSION_SOURCES := $(call sources_in,plugin/python)
LAUNCHER_SOURCES := $(call sources_in,plugin/cli)
SHARED_SOURCES := $(filter-out $(ADAPTER_SOURCES) $(EXTENSION_SOURCES) $(LAUNCHER_SOURCES), \
    $(call sources_in,$(wildcard jit/* plugin/*)))
SOURCES := $(ADAPTER_SOURCES) $(EXTENSION_SOURCES) $(LAUNCHER_SOURCES) $(SHARED_SOURCES)

SHARED := build/objects/shared.a
LIBRARY := build/lib/jitlens/libjitlens.so
MONO_PROFILER := libmono-profiler-jitlens.so
EXTENSION := build/lib/jitlens/_jitlens.abi3.so
LAUNCHER := build/bin/jitlens
SCRIPTS := build/share/jitlens
MANUAL := build/share/man/man1/jitlens.1

.PHONY: all install uninstall dist deb clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# `make V=1` shows the commands.
ifndef V
.SILENT:
endif

all: $(LIBRARY) $(EXTENSION) $(LAUNCHER) $(SCRIPTS) $(MANUAL)

build/objects/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC    $<"
	$(COMPILE) $(CFLAGS) -c $< -o $@

# Changes only when a source file comes or goes, so that no product keeps a deleted one.
build/objects/sources: FORCE
	@mkdir -p $(@D)
	echo $(SOURCES) | cmp -s - $@ || echo $(SOURCES) > $@

ARCHIVE = rm -f $@ && $(AR) rcs --thin $@ $(filter %.o,$^)
INPUTS = $(filter %.o %.a,$^)

$(SHARED): $(call objects_of,$(SHARED_SOURCES)) build/objects/sources
	$(ARCHIVE)

# It keeps .symtab, through which GDB finds the hidden descriptor of its JIT interface. Its own DWARF
# would slow every GDB, and catch breakpoints meant for the program: `make LIBRARY_DWARF=1` keeps it.
$(LIBRARY): $(call objects_of,$(ADAPTER_SOURCES)) $(SHARED) Makefile
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	$(LINK_SHARED) -Wl,-z,defs,-z,nodelete $(if $(CI),,-Wl,--warn-unresolved-symbols) \
	    $(if $(LIBRARY_DWARF),,-Xlinker --strip-debug) $(INPUTS) $(GUEST_LIBRARIES) -o $@
	ln -sf $(@F) $(@D)/$(MONO_PROFILER)

$(EXTENSION): $(call objects_of,$(EXTENSION_SOURCES)) $(SHARED) Makefile
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	$(LINK_SHARED) $(INPUTS) $(LIBRARIES) -o $@

$(LAUNCHER): $(call objects_of,$(LAUNCHER_SOURCES)) $(SHARED) Makefile
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	$(LINK) $(INPUTS) $(LIBRARIES) -o $@

$(SCRIPTS):
	@mkdir -p $(@D)
	ln -sfn ../../gdbscripts $@

# Each subcommand's section is its own help, so the two cannot drift apart.
$(MANUAL): docs/jitlens.1.in $(LAUNCHER)
	@mkdir -p $(@D)
	for name in $$($(LAUNCHER) --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do \
	    printf '.SS %s\n.nf\n' $$name; \
	    $(LAUNCHER) $$name --help | sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/'; \
	    echo .fi; \
	done | sed -e 's/@VERSION@/$(VERSION)/' -e '/@SUBCOMMANDS@/{r /dev/stdin' -e 'd}' $< > $@

# Not every shell expands the tilde in PREFIX=~/.local.
ROOT = $(DESTDIR)$(if $(filter ~ ~/%,$(PREFIX)),$(subst ~,$(HOME),$(PREFIX)),$(PREFIX))
OWN_FOLDERS = "$(ROOT)/lib/jitlens" "$(ROOT)/share/jitlens" "$(ROOT)/share/doc/jitlens"
COMPLETION := share/bash-completion/completions/jitlens

# $(call install_tree,FOLDER,DESTINATION,TESTS-OF-FIND)
install_tree = find $1 -type f $3 -printf '%P\n' | while read -r file; do \
    install -D -m 644 "$1/$$file" "$(ROOT)/$2/$$file" || exit; done

install: all
	rm -rf $(OWN_FOLDERS)
	install -D -m 755 $(LAUNCHER) -t "$(ROOT)/bin"
	install -D -m 644 $(LIBRARY) $(EXTENSION) -t "$(ROOT)/lib/jitlens"
	ln -s $(notdir $(LIBRARY)) "$(ROOT)/lib/jitlens/$(MONO_PROFILER)"
	$(call install_tree,gdbscripts,share/jitlens,-not -name '*.pyc')
	$(PYTHON) -m compileall -q -s "$(ROOT)" --invalidation-mode checked-hash "$(ROOT)/share/jitlens"
	$(call install_tree,docs,share/doc/jitlens,-not -name '*.in')
	install -D -m 644 $(MANUAL) -t "$(ROOT)/share/man/man1"
	install -D -m 644 plugin/cli/completion.bash "$(ROOT)/$(COMPLETION)"
	@echo "Installed $(ROOT)/bin/jitlens"

uninstall:
	rm -rf $(OWN_FOLDERS)
	rm -f "$(ROOT)/bin/jitlens" "$(ROOT)/share/man/man1/jitlens.1" "$(ROOT)/$(COMPLETION)"

PACKAGES ?= build/packages
RELEASE := jitlens-$(VERSION)
TAR := tar --owner=0 --group=0 --sort=name --exclude=__pycache__

# The sources, and a build that runs wherever it is unpacked.
dist: all
	rm -rf $(PACKAGES)/$(RELEASE)
	$(MAKE) install DESTDIR= PREFIX=$(PACKAGES)/$(RELEASE) > /dev/null
	$(TAR) -czf $(PACKAGES)/$(RELEASE)-linux-x64.tar.gz -C $(PACKAGES) $(RELEASE)
	rm -rf $(PACKAGES)/$(RELEASE)
	$(TAR) -czf $(PACKAGES)/$(RELEASE).tar.gz --transform 's,^,$(RELEASE)/,' \
	    $(wildcard Makefile README.md docs gdbscripts jit plugin tests .ci .clang-* .*.ini .*.toml)
	@ls $(PACKAGES)/$(RELEASE)*.tar.gz

define DEBIAN_CONTROL
Package: jitlens
Version: $(VERSION)
Architecture: amd64
Maintainer: The jitlens developers
Section: devel
Priority: optional
Depends: libc6 (>= $(word 2,$(shell getconf GNU_LIBC_VERSION))), libdwarf1, gdb (>= 13)
Description: true stacks and inline decisions of optimized .NET code, in GDB
 A GDB plugin and a library for stock CoreCLR and Mono. It shows inlined and
 tail-called frames, live and in cores, and why the JIT did not inline a call.
endef

# GDB's Python leaves compiled files behind when root runs it, and dpkg knows nothing of them.
deb: export CONTROL = $(DEBIAN_CONTROL)
deb: STAGE = $(PACKAGES)/debian
deb: all
	rm -rf $(STAGE)
	$(MAKE) install DESTDIR=$(STAGE) PREFIX=/usr > /dev/null
	gzip -9n $(STAGE)/usr/share/man/man1/jitlens.1
	install -d -m 755 $(STAGE)/DEBIAN
	echo "$$CONTROL" > $(STAGE)/DEBIAN/control
	printf '#!/bin/sh\nfind "$$DPKG_ROOT/usr/share/jitlens" -path "*/__pycache__*" -delete\n' \
	    | install -m 755 /dev/stdin $(STAGE)/DEBIAN/prerm
	dpkg-deb --root-owner-group -Zgzip --build $(STAGE) $(PACKAGES)
	rm -rf $(STAGE)

clean:
	rm -rf build

include tests/tests.mk $(wildcard tests/*/*.mk)
-include $(shell find build -name '*.d' 2>/dev/null)
