# libFuzzer, under ASan and UBSan. The corpus of each target grows in $(BUILD)/fuzz, where findings are left too.
.PHONY: fuzz fuzzers fuzz-model fuzz-csv fuzz-state

FUZZ_SECONDS ?= 900
FUZZ := $(BUILD)/fuzz
FUZZERS := model csv state
# Tracing comparisons slows the numerics far more than it helps the readers, which have dictionaries.
TRACE := -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp

$(addprefix $(BUILD)/tests/fuzz/,$(FUZZERS) test_findings): $(BUILD)/tests/fuzz/drive.o
$(addprefix $(BUILD)/tests/fuzz/,$(FUZZERS)): %: %.o $(BUILD)/libpfaff.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(BUILD)/libpfaff.a $(LIBS) -o $@

fuzzers: | $(AFTER_SETUP)
	$(MAKE) -j$(JOBS) BUILD=$(FUZZ) CC=clang CFLAGS="$(SANITIZE) $(TRACE)" WERROR=-Wno-missing-field-initializers \
	    $(addprefix $(FUZZ)/tests/fuzz/,$(FUZZERS))
	mkdir -p $(addprefix $(FUZZ)/corpus/,$(FUZZERS))
	for model in doc/examples/*.pfaff; do \
	    { grep -v '^#' $$model; echo %%; head -n 12 doc/examples/track.csv; } > $(FUZZ)/corpus/model/$${model##*/}; done
	for sheet in doc/examples/*.csv; do head -n 12 $$sheet > $(FUZZ)/corpus/csv/$${sheet##*/}; done

fuzz: $(addprefix fuzz-,$(FUZZERS))

fuzz-model fuzz-csv: FUZZ_OPTIONS = -dict=tests/fuzz/$*.dict -max_len=3000
fuzz-state: FUZZ_OPTIONS = -max_len=40000
$(addprefix fuzz-,$(FUZZERS)): fuzz-%: fuzzers
	OPENBLAS_NUM_THREADS=1 $(FIXED_ADDRESSES) $(FUZZ)/tests/fuzz/$* $(FUZZ)/corpus/$* $(FUZZ_OPTIONS) -timeout=30 \
	    -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 -artifact_prefix=$(FUZZ)/$*-
