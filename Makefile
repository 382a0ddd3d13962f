# make          the shim and the tools, in build/
# make shim     the shim alone, which needs only the OpenCL headers and uthash. CC=musl-gcc works
# make install  and uninstall, under $(DESTDIR)$(PREFIX). install-shim does the shim alone
# make dist     a tarball and a .deb for each architecture, and tarballs for musl, in build/dist
# make test     and lint, bench and the others in docs/testing.md
#
# SANITIZE=address,undefined (or thread) builds and tests with sanitizers, in a folder of its own.

comma := ,
BUILD ?= build$(if $(SANITIZE),/sanitize-$(subst $(comma),-,$(SANITIZE)))
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LIBEXECDIR ?= $(PREFIX)/libexec
DATADIR ?= $(PREFIX)/share
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)
PKG_CONFIG ?= pkg-config
ifeq ($(origin CC),default)
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,cc)
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif

# Debian's musl-gcc sees only musl's own headers, and has none of the tools' libraries.
MUSL_WRAPPER := $(findstring musl-gcc,$(CC))
# libgcc's out-of-line atomics call a function that only glibc has.
MUSL_FLAGS := $(if $(MUSL_WRAPPER),-idirafter /usr/include \
    $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),-mno-outline-atomics))
C_LIBRARY := $(if $(findstring musl,$(CC) $(shell $(CC) -dumpmachine)),musl,glibc)

# CI sets WERROR=-Werror. A newer compiler's warnings should not stop a user's build.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Ishim -Itools -Itests
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 $(WERROR)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) $(MUSL_FLAGS)
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

.PHONY: all shim probe tools check-layers lint clean
.DELETE_ON_ERROR:

all: shim probe $(if $(MUSL_WRAPPER),,tools)
shim: $(BUILD)/libgpushim.so
probe: $(BUILD)/gpushim-probe
tools: $(BUILD)/shimreport

# Objects for one C library must not be linked for the other.
$(BUILD)/obj/for-$(C_LIBRARY):
	@mkdir -p $(@D) && rm -f $(@D)/for-* && touch $@

$(BUILD)/obj/%.o: %.c $(BUILD)/obj/for-$(C_LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) $(PART_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(CC) -Ishim $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The shim

SHIM_SOURCES := $(wildcard shim/*.c shim/*/*.[cS] shim/*/*/*.[cS])
# On x86, GCC clears a struct with "rep stos", which takes longer to start than memset() to finish.
CLEARING := -mmemset-strategy=libcall:-1:noalign
CLEARING := $(shell $(CC) -Werror $(CLEARING) -E - </dev/null >/dev/null 2>&1 && echo $(CLEARING))
SHIM_FLAGS := -fPIC -fvisibility=hidden -fno-lto -fasynchronous-unwind-tables $(CLEARING)
$(call objects,$(SHIM_SOURCES)): PART_FLAGS = $(SHIM_FLAGS)

$(call objects,shim/rules/load.c): shim/rules/opencv.rules
$(call objects,shim/opencl/compile/recovery_tinygrad.c): shim/opencl/compile/tinygrad_reader.py
$(call objects,shim/plan/strategies/virtualise.c): kernels/virtual_ids.cl
$(call objects,shim/plan/strategies/split.c): kernels/whole_ids.cl

HEAP_FUNCTIONS := malloc calloc realloc free strdup strndup getcwd realpath vasprintf \
    qsort glob globfree glob64 globfree64
# With one dash, as the armhf release's linker knows no other form.
HEAP_WRAPS := $(HEAP_FUNCTIONS:%=-Wl,-wrap,%)

# nodelete: drivers keep pointers to our callbacks. The unwinder is a private, static copy.
UNWINDER ?= -static-libgcc -Wl,--exclude-libs,ALL
$(BUILD)/libgpushim.so: $(call objects,$(SHIM_SOURCES))
	$(LINK) -shared -Wl,-soname,libgpushim.so,-z,nodelete,-z,relro,-z,now,-Bsymbolic,--eh-frame-hdr \
	    $(HEAP_WRAPS) -Wl,--version-script=shim/exports.map $^ -o $@ $(UNWINDER) -ldl -pthread

# The parts of the shim that call no driver, for the tools and the unit tests.
PURE_FOLDERS := base formats clc rules plan plan/strategies
SHARED = $(BUILD)/libshared.a
$(BUILD)/libshared.a: $(call objects,$(wildcard $(patsubst %,shim/%/*.c,$(PURE_FOLDERS))))
	rm -f $@ && $(AR) rcs $@ $^

# gpushim-probe, which loads drivers for shimreport doctor. Like the shim, it needs only the C library.

$(call objects,tools/probe/opencl.c): kernels/probes.cl
$(BUILD)/gpushim-probe: $(call objects,$(wildcard tools/probe/*.c) tools/common/probe.c \
                        tools/common/opencl.c) $(BUILD)/libshared.a
	$(LINK) -Wl,-z,relro,-z,now $^ -o $@ -ldl -pthread

# shimreport. shimreport-static runs on any board, but cannot verify or replay there.

REPORT_PACKAGES := glib-2.0 libdw libelf jansson
COMMON_SOURCES := $(wildcard tools/common/*.c)
REPORT_SOURCES := $(COMMON_SOURCES) $(wildcard tools/shimreport/*.c tools/shimreport/*/*.c)
REPORT_FLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(REPORT_PACKAGES)))
REPORT_LIBRARIES = $(shell $(PKG_CONFIG) $(STATIC) --libs $(REPORT_PACKAGES)) -liberty -ldl
$(call objects,tools/common/pool.c $(filter tools/shimreport/%,$(REPORT_SOURCES))): PART_FLAGS = $(REPORT_FLAGS)

$(call objects,tools/shimreport/analyse/suppress.c): tools/shimreport/analyse/known.suppress
$(call objects,tools/shimreport/render/html.c): $(wildcard tools/shimreport/render/page.*)
$(call objects,tools/shimreport/replay/export.c): $(wildcard tools/shimreport/replay/reproducer.*)

$(BUILD)/shimreport-static: private STATIC = --static
$(BUILD)/shimreport $(BUILD)/shimreport-static: $(call objects,$(REPORT_SOURCES)) $(SHARED)
	$(LINK) $^ -o $@ $(REPORT_LIBRARIES) $(if $(STATIC),-static -lzstd -Xlinker --wrap=dlopen -Xlinker --no-warnings)

# gpushim-fold, which is left out where there is no libclang. A cross build has it only if
# LIBCLANG says how to link the target's.

LLVM_PREFIX ?= $(patsubst %/include/clang-c,%,$(lastword $(shell ls -dv /usr/lib/llvm-*/include/clang-c 2>/dev/null)))
LIBCLANG ?= $(if $(CROSS_COMPILE),,-L$(LLVM_PREFIX)/lib -lclang)
FOLD := $(and $(LLVM_PREFIX),$(LIBCLANG),$(BUILD)/gpushim-fold)
FOLD_SOURCES := $(wildcard tools/fold/*.c)
FOLD_FLAGS = -isystem $(LLVM_PREFIX)/include \
    -DCLANG_HEADERS=\"$(lastword $(wildcard $(LLVM_PREFIX)/lib/clang/*/include))\"
$(call objects,$(FOLD_SOURCES)): PART_FLAGS = $(FOLD_FLAGS)
$(call objects,tools/fold/fold.c): kernels/folded_ids.cl kernels/folded_copies.cl \
    kernels/compiler_faults.cl
$(call objects,tools/fold/parse.c): tools/fold/vendor.cl

tools: $(FOLD)
$(BUILD)/gpushim-fold: $(call objects,$(FOLD_SOURCES)) $(SHARED)
	$(LINK) $^ -o $@ $(LIBCLANG)

include scripts/packaging/install.mk
include tests/tests.mk

check-layers: all
	scripts/check-layers --build $(BUILD)

lint: check-layers
	scripts/lint $(LANGUAGE) $(REPORT_FLAGS) $(FOLD_FLAGS)

clean:
	rm -rf build

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
