# Tests and linters; the Makefile includes this.
.PHONY: check check-library check-threads check-browser lint format

TEST_SOURCES := $(wildcard tests/*/test_*.c)
TESTS := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
VENV := $(BUILD)/venv/bin

$(BUILD)/tests/%.o: tests/%.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(COMPILE) -Wall -Ilib -Itests $(LAPACK_CFLAGS) $(shell pkg-config --cflags cmocka) -c $< -o $@

$(BUILD)/tests/code/test_native: WRAP := -Wl,--wrap=mmap,--wrap=mprotect
$(TESTS): %: %.o $(BUILD)/tests/support.o $(BUILD)/libpfaff.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(WRAP) $^ $(shell pkg-config --libs cmocka) $(LIBS) -o $@

check-library: $(TESTS)
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

# ThreadSanitizer cannot start where addresses are randomized over too many bits.
FIXED_ADDRESSES = $(shell setarch -R true 2> /dev/null && echo setarch -R)
THREADED := $(patsubst %.c,$(BUILD)/threads/%,$(wildcard tests/analysis/test_ensemble.c))

check-threads:
ifneq ($(THREADED),)
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/threads CFLAGS="-O1 -g -fsanitize=thread" $(THREADED)
	OPENBLAS_NUM_THREADS=1 $(FIXED_ADDRESSES) $(THREADED)
endif

check-browser: all
	PFAFF_BUILD=$(BUILD) $(VENV)/python -B -m pytest -q -p no:cacheprovider tests/browser

check: | $(AFTER_SETUP)
	$(MAKE) -j$(JOBS) all check-library
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/sanitized CFLAGS="$(SANITIZE)" $(BUILD)/sanitized/pfaff check-library
	$(MAKE) check-threads
	PFAFF_BUILD=$(BUILD) $(PYTHON) -B tests/command/run_tests.py
	$(MAKE) check-python check-browser

C_FILES := $(wildcard include/*.h lib/*/*.[ch] src/*.[ch] tests/*.[ch] tests/*/*.[ch] doc/examples/*.c doc/examples/*.cpp)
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
