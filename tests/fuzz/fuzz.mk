# libFuzzer, under ASan and UBSan. The corpus of each target grows in $(BUILD)/fuzz, where findings are left too.
.PHONY: fuzz fuzzers fuzz-model fuzz-csv fuzz-state

FUZZ_SECONDS ?= 900
FUZZ := $(BUILD)/fuzz
FUZZERS := model csv state

$(addprefix $(BUILD)/tests/fuzz/,$(FUZZERS) test_findings): $(BUILD)/tests/fuzz/drive.o
$(addprefix $(BUILD)/tests/fuzz/,$(FUZZERS)): %: %.o $(BUILD)/libpfaff.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(BUILD)/libpfaff.a $(LIBS) -o $@

fuzzers: $(BUILD)/pfaff
	$(MAKE) -j$(JOBS) BUILD=$(FUZZ) CC=clang CFLAGS="$(SANITIZE) -fsanitize=fuzzer-no-link" \
	    $(addprefix $(FUZZ)/tests/fuzz/,$(FUZZERS))
	sh tests/fuzz/seed.sh $(BUILD)/pfaff $(FUZZ)/corpus

fuzz: $(addprefix fuzz-,$(FUZZERS))

fuzz-model fuzz-csv: FUZZ_OPTIONS = -dict=tests/fuzz/$*.dict -max_len=3000
fuzz-state: FUZZ_OPTIONS = -max_len=40000
$(addprefix fuzz-,$(FUZZERS)): fuzz-%: fuzzers
	OPENBLAS_NUM_THREADS=1 $(FIXED_ADDRESSES) $(FUZZ)/tests/fuzz/$* $(FUZZ)/corpus/$* $(FUZZ_OPTIONS) -timeout=30 \
	    -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 -artifact_prefix=$(FUZZ)/$*-
