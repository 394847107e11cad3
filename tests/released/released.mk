# Each folder here holds a release's interface and the files that it stored. Later releases must keep to them.
.PHONY: check-released record-release

RELEASES := $(notdir $(patsubst %/,%,$(dir $(wildcard tests/released/*/libpfaff.abi))))
PUBLIC := --drop-private-types
RECORDED = tests/released/$(basename $(VERSION))

# abidiff gives only 4 for a changed parameter, so any status fails. The baselines are those of x86-64.
check-released: all
	readelf -S $(BUILD)/$(SONAME) | grep -q debug_info || { echo "abidiff needs a build with -g" >&2; exit 1; }
	for release in $(RELEASES); do \
	    abidiff --headers-dir2 include $(PUBLIC) --no-added-syms --no-architecture \
	        --suppressions tests/released/growth.abignore \
	        tests/released/$$release/libpfaff.abi $(BUILD)/$(SONAME) && \
	    $(CC) -std=c99 -Wall -Wextra tests/released/program_$$(echo $$release | tr . _).c -L$(BUILD) -lpfaff -lm \
	        -o $(BUILD)/released && \
	    (cd tests/released/$$release && LD_LIBRARY_PATH=$(abspath $(BUILD)) $(abspath $(BUILD))/released) || exit 1; \
	done

record-release: all
	test ! -e $(RECORDED)/libpfaff.abi
	mkdir -p $(RECORDED)
	abidw --headers-dir include $(PUBLIC) --exported-interfaces-only --no-corpus-path --no-comp-dir-path --no-show-locs \
	    --no-elf-needed --type-id-style hash --out-file $(RECORDED)/libpfaff.abi $(BUILD)/$(SONAME)
	perl -0pe 's{ */\*.*?\*/}{}gs' include/pfaff.h | grep . > $(RECORDED)/pfaff.h
