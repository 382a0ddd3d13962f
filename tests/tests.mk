# The test drivers, the programs that tests run, and the targets that run the tests.

.PHONY: test-programs test test-unit test-e2e test-wheels test-pythons

PYTHON ?= /usr/bin/python3
DRIVERS := $(BUILD)/drivers
APPS := $(BUILD)/apps
# Never sanitized: they stand for other people's code.
PLAIN = $(LANGUAGE) $(WARNINGS) -O2 -g -MMD -MP
WITH_NULL := -L$(DRIVERS) -lnullcl -Wl,-rpath,'$$ORIGIN/../drivers'

$(DRIVERS)/libsimboard.so: tests/drivers/simboard.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared $< -o $@ -ldl

$(DRIVERS)/libnullcl.so: tests/drivers/null.c tests/drivers/null_table.c tests/drivers/null.h \
                         shim/opencl/api.def
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared -Wl,-soname,libnullcl.so $(filter %.c,$^) -o $@

$(APPS)/%: tests/apps/%.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< -o $@ -Wl,--as-needed -lOpenCL -ldl -pthread

$(APPS)/%-null: tests/apps/%.c $(DRIVERS)/libnullcl.so
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< -o $@ $(WITH_NULL) -ldl -pthread

$(APPS)/%.so: tests/apps/%.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared $< -o $@

$(APPS)/%.exe: tests/apps/%.cs
	@mkdir -p $(@D)
	mcs -out:$@ $<

$(BUILD)/obj/tests/%.o: PART_FLAGS = -Wno-missing-prototypes
$(BUILD)/unit-tests: $(call objects,$(wildcard tests/unit/*.c)) $(BUILD)/libshared.a
	$(LINK) $^ -o $@ -lcriterion

test-programs: all $(DRIVERS)/libsimboard.so $(APPS)/EventLeak.exe \
    $(addprefix $(APPS)/,leaky objects lifetimes every_call bystander audit.so) \
    $(addprefix $(APPS)/,objects-null lifetimes-null plugin_host-null model-null)

test: test-unit test-e2e

test-unit: $(BUILD)/unit-tests
	$<

test-e2e: test-programs
	BUILD=$(abspath $(BUILD)) SANITIZE=$(SANITIZE) $(PYTHON) -m pytest -n auto $(PYTEST_FLAGS)

# These two download what they test, into build/.
test-wheels: test-programs
	OPENCV_PYTHONS=$$(scripts/fetch-pythons opencv) $(PYTHON) -m pytest -n auto -rP \
	    tests/e2e/test_opencv_suite.py

test-pythons: test-programs
	OTHER_PYTHONS=$$(scripts/fetch-pythons plain) $(PYTHON) -m pytest -k test_python_lines

-include $(wildcard $(DRIVERS)/*.d $(APPS)/*.d)
