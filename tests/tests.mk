# Tests and linters; the Makefile includes this.
.PHONY: check check-library check-threads check-aarch64 check-browser coverage lint format

TEST_SOURCES := $(wildcard tests/*/test_*.c)
TESTS := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
VENV := $(BUILD)/venv/bin
CMOCKA_CFLAGS ?= $(shell pkg-config --cflags cmocka)
CMOCKA_LIBS ?= $(shell pkg-config --libs cmocka)

$(BUILD)/tests/%.o: tests/%.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(COMPILE) -Wall -Ilib -Itests $(LAPACK_CFLAGS) $(CMOCKA_CFLAGS) -c $< -o $@

$(BUILD)/tests/code/test_native: WRAP := -Wl,--wrap=mmap,--wrap=mprotect
$(TESTS): %: %.o $(BUILD)/tests/support.o $(BUILD)/libpfaff.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(WRAP) $(filter %.o,$^) $(BUILD)/libpfaff.a $(CMOCKA_LIBS) $(LIBS) -o $@

GUEST := $(BUILD)/tests/guest
CALLERS := $(GUEST)/test_misuse $(GUEST)/test_reentry
$(CALLERS): $(addprefix $(GUEST)/,calls.o scene.o arguments.o)
$(filter-out $(CALLERS),$(filter $(GUEST)/%,$(TESTS))): $(addprefix $(GUEST)/,tour.o stops.o sights.o child.o)
$(GUEST)/test_overflow: $(GUEST)/inspect.o
$(GUEST)/test_overflow: WRAP = $(shell nm -u $(BUILD)/libpfaff.a | sed -nE 's/.* (LAPACK|cblas)/-Wl,--wrap=\1/p' | sort -u)
$(GUEST)/test_process: $(GUEST)/de_DE.UTF-8/LC_NUMERIC

$(GUEST)/calls.o: tests/guest/list_calls.py include/pfaff.h tests/guest/calls.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(PYTHON) $< include/pfaff.h > $(@:.o=.c)
	$(COMPILE) -Wall -Itests $(CMOCKA_CFLAGS) -c $(@:.o=.c) -o $@

$(GUEST)/de_DE.UTF-8/LC_NUMERIC: | $(AFTER_SETUP)
	@mkdir -p $(@D)
	localedef -i de_DE -f UTF-8 $(abspath $(@D))

CHECKED ?= $(TEST_SOURCES)
check-library: $(patsubst %.c,$(BUILD)/%,$(CHECKED))
	@failed=0; for test in $^; do $(RUNNER) $$test || failed=1; done; exit $$failed

# ThreadSanitizer cannot start where addresses are randomized over too many bits.
FIXED_ADDRESSES = $(shell setarch -R true 2> /dev/null && echo setarch -R)
THREADED := tests/analysis/test_ensemble.c tests/guest/test_threads.c

check-threads:
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/threads CFLAGS="-O1 -g -fsanitize=thread" CHECKED="$(THREADED)" \
	    RUNNER="OPENBLAS_NUM_THREADS=1 $(FIXED_ADDRESSES)" check-library

# The tests of a guest need a real kernel, and those of the machine code a real x86-64.
SYSROOT := $(abspath $(BUILD))/aarch64/sysroot
ARM_LIB := $(SYSROOT)/usr/lib/aarch64-linux-gnu
ARM_PATH := $(ARM_LIB):$(ARM_LIB)/openblas-pthread
ARM_TESTS ?= $(filter-out tests/guest/% tests/code/test_native.c,$(TEST_SOURCES))

$(SYSROOT)/unpacked: | $(AFTER_SETUP)
	sh tests/guest/sysroot.sh $(SYSROOT)

check-aarch64: $(SYSROOT)/unpacked
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar WERROR=-Werror \
	    CPPFLAGS="-idirafter $(SYSROOT)/usr/include" LAPACK_LIBS="-llapacke -lopenblas" UTF8PROC_LIBS=-lutf8proc \
	    LAPACK_CFLAGS="-isystem $(SYSROOT)/usr/include/aarch64-linux-gnu/openblas-pthread" \
	    UTF8PROC_CFLAGS= CMOCKA_CFLAGS= CMOCKA_LIBS=-lcmocka CHECKED="$(ARM_TESTS)" \
	    LDFLAGS="-L$(ARM_LIB) -L$(ARM_LIB)/openblas-pthread -Wl,-rpath-link,$(ARM_PATH)" \
	    RUNNER="OPENBLAS_NUM_THREADS=1 qemu-aarch64 -cpu cortex-a72 -L $(SYSROOT) -E LD_LIBRARY_PATH=$(ARM_PATH)" \
	    $(BUILD)/aarch64/libpfaff.so check-library

# Threads race for the counters, which leaves a few branches with counts that gcovr cannot read.
coverage: | $(AFTER_SETUP)
	[ ! -d $(BUILD)/coverage ] || find $(BUILD)/coverage -name '*.gcda' -delete
	OPENBLAS_NUM_THREADS=1 $(MAKE) -j$(JOBS) BUILD=$(BUILD)/coverage CFLAGS="-O1 --coverage" check-library
	gcovr --root . --filter lib/ --sort-percentage --print-summary --fail-under-line 90 \
	    --gcov-ignore-parse-errors --output $(BUILD)/coverage/files.txt $(BUILD)/coverage/lib
	@echo "Each file's share is in $(BUILD)/coverage/files.txt"

check-browser: all
	PFAFF_BUILD=$(BUILD) $(VENV)/python -B -m pytest -q -p no:cacheprovider tests/browser

check: | $(AFTER_SETUP)
	$(MAKE) -j$(JOBS) all check-library
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/sanitized CFLAGS="$(SANITIZE)" $(BUILD)/sanitized/pfaff check-library
	$(MAKE) check-threads check-released
	PFAFF_BUILD=$(BUILD) $(PYTHON) -B tests/command/run_tests.py
	$(MAKE) check-python check-browser

C_FILES := $(wildcard include/*.h lib/*/*.[ch] src/*.[ch] tests/*.[ch] tests/*/*.[ch] doc/examples/*.c doc/examples/*.cpp \
    doc/examples/cmake/*.c)
# The peers are not tidied: that would need their headers.
FORMATTED := $(C_FILES) $(wildcard tests/bench/peers/*.c tests/bench/peers/*.cpp)
TIDIED := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

# The analyzer's budget for each function is that of its shallow mode; its default, 225000, takes twice as long.
TIDY_NODES ?= 75000
$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) -Ilib -Itests $(patsubst -I%,-isystem %,$(LAPACK_CFLAGS)) \
	    -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) 2> $@.log
	@touch $@

lint: doc | $(AFTER_SETUP)
	clang-format --dry-run --Werror $(FORMATTED)
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/strict WERROR=-Werror all
	$(MAKE) -j$(JOBS) -k $(TIDIED)
	$(VENV)/ruff check --no-cache --config .ruff.toml tests bindings doc
	$(VENV)/ruff format --no-cache --config .ruff.toml --check tests bindings doc
	sources=$$(find bindings doc -name '*.py' -not -path '*/tests/*'); \
	    [ -z "$$sources" ] || $(VENV)/mypy --strict --cache-dir $(BUILD)/mypy $$sources

format:
	clang-format -i $(FORMATTED)
	$(VENV)/ruff format --no-cache --config .ruff.toml tests bindings doc

include tests/bench/bench.mk
-include $(wildcard $(BUILD)/tests/*.d $(BUILD)/tests/*/*.d)
