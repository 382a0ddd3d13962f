# make          the shim and shimreport, in build/
# make shim     the shim alone, which needs only the OpenCL headers
# make test     every test that needs no GPU
# make lint     the formatters and linters
#
# SANITIZE=address,undefined (or thread) builds and tests with sanitizers, in a folder of its own.

comma := ,
BUILD ?= build$(if $(SANITIZE),/sanitize-$(subst $(comma),-,$(SANITIZE)))
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
WERROR ?= -Werror

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Ishim -Itools -Itests
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 $(WERROR)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

.PHONY: all shim lint clean
.DELETE_ON_ERROR:

all: shim $(BUILD)/shimreport
shim: $(BUILD)/libgpushim.so

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(PART_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(CC) -Ishim $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The shim

SHIM_SOURCES := $(wildcard shim/*.c shim/*/*.[cS])
$(BUILD)/obj/shim/%.o: PART_FLAGS = -fPIC -fvisibility=hidden -fasynchronous-unwind-tables

$(call objects,shim/rules/load.c): shim/rules/opencv.rules
$(call objects,shim/repair/virtualise.c): kernels/virtual_ids.cl

# nodelete: drivers keep pointers to our callbacks. Static libgcc: its unwinder must stay private.
$(BUILD)/libgpushim.so: $(call objects,$(SHIM_SOURCES))
	$(LINK) -shared -static-libgcc -Wl,-soname,libgpushim.so,-z,nodelete,-z,now \
	    -Wl,--exclude-libs,ALL,-Bsymbolic-functions $^ -o $@ -ldl -pthread

# shimreport

REPORT_PACKAGES := glib-2.0 libdw libelf jansson
REPORT_SOURCES := $(wildcard tools/shimreport/*.c tools/shimreport/*/*.c)
REPORT_FLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(REPORT_PACKAGES)))
REPORT_LIBRARIES = $(shell $(PKG_CONFIG) --libs $(REPORT_PACKAGES)) -lstdc++ -ldl
$(BUILD)/obj/tools/%.o: PART_FLAGS = $(REPORT_FLAGS)

# The parts of the shim that call no driver, for the tools and the unit tests.
$(BUILD)/libshared.a: $(call objects,$(wildcard $(patsubst %,shim/%/*.c,base source rules repair))) \
                      $(call objects,shim/cuda/fatbin.c)
	$(AR) rcs $@ $^

$(call objects,tools/shimreport/analyse/suppress.c): tools/shimreport/analyse/known.suppress

$(call objects,tools/shimreport/render/html.c): $(wildcard tools/shimreport/render/page.*)
$(call objects,tools/shimreport/doctor/opencl_probes.c): kernels/probes.cl

$(BUILD)/shimreport: $(call objects,$(REPORT_SOURCES)) $(BUILD)/libshared.a
	$(LINK) $^ -o $@ $(REPORT_LIBRARIES)

include tests/tests.mk

lint:
	scripts/lint $(LANGUAGE) $(REPORT_FLAGS)

clean:
	rm -rf build

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
