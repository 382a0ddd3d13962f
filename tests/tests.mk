# The test drivers, the programs that tests run, and the targets that run the tests.

.PHONY: test-programs test test-unit test-e2e test-threads test-extra test-clblast test-drivers test-generated test-release test-gpu test-wheels test-pythons fuzz bench bench-folds coverage

PYTHON ?= /usr/bin/python3
# These stand for other people's code. They are never sanitized, so all builds share them.
DRIVERS := build/drivers
APPS := build/apps
PLAIN = $(LANGUAGE) $(WARNINGS) -O2 -g -MMD -MP
WITH_NULL := -L$(DRIVERS) -lnullcl -Wl,-rpath,'$$ORIGIN/../drivers'

SIMBOARD_SOURCES := tests/drivers/simboard.c $(wildcard tests/drivers/simboard/*.c)
$(DRIVERS)/libsimboard.so: $(SIMBOARD_SOURCES:tests/drivers/%.c=$(DRIVERS)/%.o)
	$(CC) -shared $(filter %.o,$^) -o $@ -ldl -pthread

$(DRIVERS)/%.o: tests/drivers/%.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -fvisibility=hidden -c $< -o $@

$(DRIVERS)/libvendor_setters.so: tests/drivers/vendor_setters.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared $< -o $@

$(DRIVERS)/libcuda-echo.so: tests/drivers/echo_codes.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared $< -o $@
test-programs: $(DRIVERS)/libcuda-echo.so

$(DRIVERS)/libnullicd.so: NULL_FLAGS = -Wl,-Bsymbolic -fno-semantic-interposition
$(DRIVERS)/libnullcl.so $(DRIVERS)/libnullicd.so: $(wildcard tests/drivers/null*) shim/opencl/driver/api.def
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared -Wl,-soname,$(@F) $(NULL_FLAGS) $(filter %.c,$^) -o $@ -pthread

# Tests link this into a vendor's library of each kind.
%/vendor.o: tests/drivers/adding.c $(wildcard tests/drivers/null*) shim/opencl/driver/api.def
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(CPPFLAGS) -fPIC -r -Wl,-z,muldefs $(filter %.c,$^) -o $@

$(DRIVERS)/libreuser.so: tests/drivers/reuser.c tests/drivers/null_table.c shim/opencl/driver/api.def
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared -Wl,-soname,$(@F),-Bsymbolic $(filter %.c,$^) -o $@ -pthread

$(APPS)/%-reuser: tests/apps/%.c $(DRIVERS)/libreuser.so
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< -o $@ -L$(DRIVERS) -lreuser -Wl,-rpath,'$$ORIGIN/../drivers' -pthread -ldl

$(APPS)/waiting_plugin.so: tests/apps/waiting_plugin.c $(DRIVERS)/libreuser.so
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared $< -o $@ -L$(DRIVERS) -lreuser

CUDA := $(DRIVERS)/cuda

$(CUDA)/libcuda.so.1: tests/drivers/fake_driver.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared -Wl,-soname,$(@F) $< -o $@

$(CUDA)/rehearsal/libcuda.so.1: tests/drivers/fake_driver.c
$(CUDA)/rehearsal/libcudart.so.12: tests/drivers/fake_runtime.c
$(CUDA)/rehearsal/libcuda.so.1 $(CUDA)/rehearsal/libcudart.so.12: tests/drivers/fake_rehearsal.c tests/drivers/fake_cuda.h
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $(if $(findstring cudart,$(@F)),-DRUNTIME) -fPIC -shared -Wl,-soname,$(@F) $(filter %.c,$^) -o $@ -ldl
test-programs: $(CUDA)/rehearsal/libcuda.so.1 $(CUDA)/rehearsal/libcudart.so.12

# Like the real one, each major release has its own name and symbol versions.
$(CUDA)/runtime/libcudart.so.%: tests/drivers/fake_runtime.c tests/drivers/fake_cuda.h
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -DVERSION=$*000 -fPIC -shared -Wl,-soname,$(@F),--default-symver $< -o $@ -ldl

$(CUDA)/libanyapi.so: tests/drivers/fake_any.c shim/cuda/api/exports.inc
	@mkdir -p $(@D)
	{ echo 'int fake_answer(const char *);'; sed -n 's/^entries //p' $(word 2,$^) | tr -d , | tr ' ' '\n' | \
	    sed 's/.*/__attribute__((weak)) int &(void) { return fake_answer("&"); }/'; } | \
	    $(CC) -w -fPIC -c -x c - -o $@.o
	$(CC) $(PLAIN) -fPIC -shared $< $@.o -o $@

$(APPS)/cuda_driver $(APPS)/cuda_faults: $(APPS)/%: tests/apps/%.c $(CUDA)/libcuda.so.1
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< $(CUDA)/libcuda.so.1 -o $@ -ldl

$(APPS)/cuda_runtime-shared: tests/apps/cuda_runtime.c $(CUDA)/runtime/libcudart.so.12
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< $(CUDA)/runtime/libcudart.so.12 -Wl,-rpath,'$$ORIGIN/../drivers/cuda/runtime' -o $@

$(APPS)/cuda_runtime-static: tests/apps/cuda_runtime.c tests/drivers/fake_runtime.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $(filter %.c,$^) -o $@ -ldl

$(APPS)/%: tests/apps/%.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< -o $@ -Wl,--as-needed -lOpenCL -ldl -pthread

$(APPS)/%-null: tests/apps/%.c $(DRIVERS)/libnullcl.so
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< -o $@ $(WITH_NULL) -ldl -pthread

$(APPS)/extensions-no-plt: LINKING = -fno-plt
$(APPS)/extensions-linked $(APPS)/extensions-no-plt: tests/apps/extensions.c $(DRIVERS)/libnullcl.so
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -DLINKED $(LINKING) $< -o $@ $(WITH_NULL)

$(APPS)/library_name: tests/apps/library_name.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< -o $@ -ldl -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/beside'

$(APPS)/%.so: tests/apps/%.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared $< -o $@

$(APPS)/%.so: tests/apps/%.cpp
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(WERROR) -O2 -g -fPIC -shared $< -o $@

# Linked statically, the allocator registers its fork handlers after the shim has been loaded.
$(APPS)/%-jemalloc: tests/apps/%.c $(DRIVERS)/libnullcl.so
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< -o $@ $(WITH_NULL) -l:libjemalloc_pic.a -lm -ldl -pthread

$(APPS)/%.exe: tests/apps/%.cs
	@mkdir -p $(@D)
	mcs -out:$@ $<

$(BUILD)/obj/tests/%.o: PART_FLAGS = -Wno-missing-prototypes
# The layers that have state but know no GPU API. Criterion gives each test a fresh process.
CORE_FOLDERS := runtime stack ledger record policy
$(BUILD)/libcore.a: $(call objects,$(wildcard $(patsubst %,shim/%/*.[cS],$(CORE_FOLDERS))))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/unit-tests: $(call objects,$(wildcard tests/unit/*.c) tools/shimreport/analyse/forecast.c) \
                     $(BUILD)/libcore.a $(BUILD)/libshared.a
	$(LINK) $^ -o $@ -Wl,--wrap=malloc,--wrap=calloc,--wrap=stacks_shared_depth -lcriterion -pthread

TEST_APPS := EventLeak.exe audit.so builds bystander captured captured-null cuda_driver \
    cuda_faults cuda_runtime-shared cuda_runtime-static cut_short-null dialect \
    every_call extensions extensions-linked extensions-no-plt extensions-null \
    failing_malloc.so fold_host-null forking-jemalloc forking-null growth-null hazards-null \
    interrupted-null leaky library_name lifetimes lifetimes-null limits limits-null \
    long_launch long_run-null model-null newer_calls objects objects-null \
    odd_stacks-null old_driver other_preload.so outcomes outcomes-null plugin_host-null \
    shared_queue small_stack small_stack-null thrower.so
TEST_APPS += late_uses late_uses-reuser leaking leaking-reuser waiting_plugin.so
TEST_DRIVERS := vendor.o libsimboard.so libvendor_setters.so libnullicd.so cuda/runtime/libcudart.so.11 \
    cuda/libanyapi.so cuda/runtime/libcudart.so.12
test-programs: all chaos-programs $(TEST_APPS:%=$(APPS)/%) $(TEST_DRIVERS:%=$(DRIVERS)/%)
test-programs: $(APPS)/other_layer.so $(APPS)/through_a_loader

test: test-unit test-e2e

.PHONY: chaos-programs test-chaos
chaos-programs: all $(DRIVERS)/libsimboard.so $(addprefix $(APPS)/,chaos chaos-null meddler.so)

# The drivers share the minutes. The load is in percent of one core.
CHAOS_MINUTES ?= 20
CHAOS_SEED ?= 1
CHAOS_LOAD ?= 50
CHAOS_ON ?= null board
test-chaos: chaos-programs
	BUILD=$(abspath $(BUILD)) SANITIZE=$(SANITIZE) $(PYTHON) -u tests/e2e/chaos.py \
	    --minutes $(CHAOS_MINUTES) --seed $(CHAOS_SEED) --load $(CHAOS_LOAD) $(CHAOS_ON)

test-unit: $(BUILD)/unit-tests
	$<

test-e2e: test-programs
	BUILD=$(abspath $(BUILD)) SANITIZE=$(SANITIZE) $(PYTHON) -m pytest -n auto $(PYTEST_FLAGS)

# Line coverage over the unit and end-to-end tests, with a page for each file in build/coverage/html.
# gcov misses a process that is killed, and the summary at exit, which runs after it has written.
coverage:
	find build/coverage -name '*.gcda' -delete 2>/dev/null || true
	$(MAKE) BUILD=build/coverage CFLAGS='-O1 -g --coverage -fprofile-update=atomic' test
	mkdir -p build/coverage/html
	gcovr --filter shim/ --filter tools/ --txt --html-details build/coverage/html/index.html build/coverage/obj

# The fake vendor library is compiled once for each architecture.
ARM_VENDORS := $(patsubst %,$(DRIVERS)/%/vendor.o,aarch64-linux-gnu arm-linux-gnueabihf)
$(ARM_VENDORS): CC = $(notdir $(@D))-gcc
MUSL_VENDORS := $(patsubst %,$(DRIVERS)/%-musl/vendor.o,x86_64 aarch64)
$(DRIVERS)/x86_64-musl/vendor.o: CC = musl-gcc
$(DRIVERS)/aarch64-musl/vendor.o: CC = build/sysroots/musl-aarch64/musl-gcc -mno-outline-atomics
$(ARM_VENDORS) $(MUSL_VENDORS): CPPFLAGS = -isystem build/sysroots/include
$(ARM_VENDORS) $(MUSL_VENDORS): | dist

test-release: all dist $(APPS)/fold_host-null $(DRIVERS)/libsimboard.so $(DRIVERS)/vendor.o \
              $(ARM_VENDORS) $(MUSL_VENDORS)
	PYTHONPATH=tests/e2e $(PYTHON) -m pytest -n auto tests/release $(PYTEST_FLAGS)

# Only the shim has threads to check, so the tools are the usual ones.
test-threads: test-programs
	$(MAKE) SANITIZE=thread BUILD=build/sanitize-thread shim
	cp $(BUILD)/shimreport $(BUILD)/gpushim-probe $(FOLD) build/sanitize-thread
	BUILD=$(abspath build/sanitize-thread) SANITIZE=thread $(PYTHON) -m pytest -n auto -m threads $(PYTEST_FLAGS)

test-extra:
	$(MAKE) test-e2e PYTEST_FLAGS="-m 'extra and not other_drivers' $(PYTEST_FLAGS)"

.PHONY: test-long
test-long:
	scripts/fetch-intel-runtime
	$(MAKE) test-e2e PYTEST_FLAGS="-m long -rP $(PYTEST_FLAGS)"

# CLBLAST_TESTS is the folder with the programs of Debian's clblast-tests.
CLBLAST_TESTS ?= /usr/bin
test-clblast: all $(DRIVERS)/libsimboard.so
	BUILD=$(abspath $(BUILD)) $(PYTHON) tests/e2e/clblast_suite.py $(CLBLAST_TESTS) $(ONLY)

test-drivers:
	scripts/fetch-intel-runtime
	$(MAKE) test-e2e PYTEST_FLAGS="-m other_drivers $(PYTEST_FLAGS)"

# Generated kernels, from the seed FIRST on. pocl=300 in ON gives PoCL only the first 300.
KERNELS ?= 100
FIRST ?= 1
ON ?= oclgrind rusticl intel pocl
JOBS ?= $(shell nproc)
test-generated: all
	scripts/fetch-intel-runtime
	BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/apps $(PYTHON) tests/e2e/differential.py \
	    --kernels $(KERNELS) --first $(FIRST) --jobs $(JOBS) $(ON)

# RELEASE=FOLDER tests an unpacked release, and builds nothing. ONLY picks features by a word.
# make reads the date before it runs either line.
test-gpu:
	$(if $(RELEASE),,+scripts/build-what-can-be $(BUILD))
	python3 tests/gpu/run.py "$(or $(RELEASE),$(BUILD))" --only "$(ONLY)" \
	    --evidence $(BUILD)/gpu-failures.zip --since $(shell date +%s)

$(BUILD)/bench/%: tests/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) $< -o $@ -Wl,--as-needed -lOpenCL -ldl -pthread

$(BUILD)/bench/%.so: tests/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(PLAIN) -fPIC -shared $< -o $@

# PEER=/path/to/libOpenCL.so also measures Intel's OpenCL Intercept Layer. ONLY picks a table.
bench: all $(DRIVERS)/libnullicd.so $(CUDA)/libcuda.so.1 $(APPS)/lifetimes-null $(APPS)/long_run-null \
       $(addprefix $(BUILD)/bench/,calls builds stopped_clock.so)
	BUILD=$(abspath $(BUILD)) PEER=$(PEER) PYTHONPATH=tests/e2e $(PYTHON) tests/bench/run.py $(ONLY)

# ONLY=PoCL or ONLY=Intel picks a driver.
bench-folds: all $(DRIVERS)/libsimboard.so
	BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e $(PYTHON) tests/bench/folds.py $(ONLY)

# Each fuzzer starts from the samples, and keeps what it finds in build/fuzz.
FUZZERS := trace capture rules fatbin source headers fold
FUZZ_FLAGS ?= -max_total_time=60
SEEDS_trace := tests/samples/*.trace
SEEDS_capture := tests/samples/*.capture
SEEDS_rules := tests/samples/*.rules shim/rules/*.rules
SEEDS_source := kernels/*.cl
SEEDS_headers := tests/samples/*.headers
SEEDS_fold = $(BUILD)/hard-kernels/*.cl
SEEDS_fatbin := tests/samples/*.fatbin

fuzz:
	$(MAKE) BUILD=build/fuzz CC=clang SANITIZE=fuzzer-no-link,address,undefined \
	    $(addprefix run-fuzzer-,$(FUZZERS))

$(BUILD)/obj/tests/fuzz/%.o: PART_FLAGS = $(REPORT_FLAGS)
$(BUILD)/fuzzer-%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/libshared.a \
                   $(call objects,$(filter-out %/main.c tools/shimreport/commands/%,$(REPORT_SOURCES)))
	$(LINK) -fsanitize=fuzzer $(filter %.o,$^) $(BUILD)/libshared.a -o $@ $(REPORT_LIBRARIES)

$(BUILD)/fuzzer-fold: $(BUILD)/obj/tests/fuzz/fold.o $(BUILD)/libshared.a \
                      $(call objects,$(filter-out %/main.c,$(FOLD_SOURCES)))
	$(LINK) -fsanitize=fuzzer $(filter %.o,$^) $(BUILD)/libshared.a -o $@ -L$(LLVM_PREFIX)/lib -lclang

run-fuzzer-fold: $(BUILD)/hard-kernels
$(BUILD)/hard-kernels: tests/apps/hard_kernels.py
	$(PYTHON) $< --write $@

run-fuzzer-%: $(BUILD)/fuzzer-%
	mkdir -p $(BUILD)/corpus-$* && cp $(SEEDS_$*) $(BUILD)/corpus-$*
	G_SLICE=always-malloc $< -verbosity=0 -artifact_prefix=$(BUILD)/ $(FUZZ_FLAGS) $(BUILD)/corpus-$*

.SECONDARY:

# These two download what they test, into build/.
test-wheels: test-programs
	OPENCV_PYTHONS=$$(scripts/fetch-pythons opencv) $(PYTHON) -m pytest -n auto -rP -m "" \
	    tests/e2e/test_opencv_suite.py

test-pythons: test-programs
	OTHER_PYTHONS=$$(scripts/fetch-pythons plain) $(PYTHON) -m pytest -k test_python_lines

-include $(wildcard $(DRIVERS)/*.d $(DRIVERS)/simboard/*.d $(CUDA)/*.d $(APPS)/*.d)
