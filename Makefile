# Everything built goes under $(BUILD). `make help` lists the targets.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
FISHDIR ?= $(DATADIR)/fish/vendor_completions.d
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

VERSION := $(shell sed -n 's/.*define PFAFF_VERSION "\(.*\)"/\1/p' include/pfaff.h)
SONAME := libpfaff.so.1

# Expanded late, since `make setup` may only just have installed them.
LAPACK_CFLAGS ?= $(shell pkg-config --cflags lapacke openblas)
LAPACK_LIBS ?= $(shell pkg-config --libs lapacke openblas)
UTF8PROC_CFLAGS ?= $(shell pkg-config --cflags libutf8proc)
UTF8PROC_LIBS ?= $(shell pkg-config --libs libutf8proc)
LIBS = $(LAPACK_LIBS) $(UTF8PROC_LIBS) -lm -pthread
# A program that is static throughout also needs LAPACK's Fortran runtime, which its own .pc files give only in part.
FORTRAN_LIBS ?= $(foreach name,gfortran quadmath,$(if $(filter /%,$(shell $(CC) -print-file-name=lib$(name).a)),-l$(name)))

# Pages carry this plotting library, and its licence. Debian has them in libjs-dygraphs.
DYGRAPHS ?= /usr/share/javascript/dygraphs/dygraph.min.js
DYGRAPHS_LICENCE ?= /usr/share/doc/libjs-dygraphs/copyright

# No contraction: the compiler must not change how the reference engine rounds.
LANGUAGE := -std=c11 -D_POSIX_C_SOURCE=200809L -ffp-contract=off -fno-math-errno -Iinclude
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla $(WERROR)
COMPILE = $(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -MMD -MP

LIBRARY := $(patsubst %.c,$(BUILD)/%.o,$(wildcard lib/*/*.c)) $(BUILD)/lib/picture/assets.o
COMMAND := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/*.c))

.PHONY: all help setup demo install uninstall doc clean
all: $(BUILD)/pfaff $(BUILD)/libpfaff.so $(BUILD)/libpfaff.a

help:
	@echo "make               the command and both libraries, in $(BUILD)/"
	@echo "make setup         install the packages that are missing"
	@echo "make demo          simulate a rolling disk, and write its page"
	@echo "make install       install under PREFIX and DESTDIR (make uninstall undoes it)"
	@echo "make wheel         build the Python package, in $(BUILD)/dist (make sdist: its sources)"
	@echo "make doc           build the reference of the C interface"
	@echo "make check         run the tests, plainly and under the sanitizers"
	@echo "make lint          check format, warnings and types (make format mends the first)"
	@echo "make coverage      the share of lib/ that the tests reach; it fails under 90 %"
	@echo "make fuzz          fuzz the three readers, for FUZZ_SECONDS each"
	@echo "make check-aarch64 cross-compile, and run the tests under qemu"
	@echo "make bench         time pfaff beside two C baselines and OMPL (if installed), and on published problems"
	@echo "make bench-peers   install five other tools from conda-forge, and time them too"

setup:
	@BUILD="$(BUILD)" PYTHON="$(PYTHON)" DYGRAPHS="$(DYGRAPHS)" DYGRAPHS_LICENCE="$(DYGRAPHS_LICENCE)" \
	    sh .ci/setup $(filter-out setup,$(MAKECMDGOALS))

# With -j, `make setup demo` must still set up first.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

$(BUILD)/lib/%.o: lib/%.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) -Ilib $(LAPACK_CFLAGS) $(UTF8PROC_CFLAGS) -fPIC -fvisibility=hidden -c $< -o $@

WEB := lib/picture/web
SCRIPTS := $(addprefix $(WEB)/,data.js camera.js flat.js solid.js stage.js plots.js player.js)
EMBED := sh lib/picture/embed.sh
$(BUILD)/lib/picture/assets.c: $(wildcard $(WEB)/* $(DYGRAPHS)) lib/picture/car.pfaff lib/picture/embed.sh | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@{ $(EMBED) pfaff__page_markup $(WEB)/page.html && $(EMBED) pfaff__page_style $(WEB)/page.css && \
	    $(EMBED) pfaff__page_script $(SCRIPTS) && $(EMBED) pfaff__car_model lib/picture/car.pfaff && \
	    if [ -f "$(DYGRAPHS)" ] && [ -f "$(DYGRAPHS_LICENCE)" ]; then \
	        $(EMBED) pfaff__plot_library "$(DYGRAPHS)" && $(EMBED) pfaff__plot_licence "$(DYGRAPHS_LICENCE)"; \
	    else \
	        echo "warning: pages will have no plots; install libjs-dygraphs, or give DYGRAPHS and DYGRAPHS_LICENCE" >&2 && \
	        $(EMBED) pfaff__plot_library && $(EMBED) pfaff__plot_licence; \
	    fi; } > $@.part && mv $@.part $@

$(BUILD)/lib/picture/assets.o: $(BUILD)/lib/picture/assets.c
	$(COMPILE) -fPIC -fvisibility=hidden -c $< -o $@

$(BUILD)/src/%.o: src/%.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) -c $< -o $@

$(BUILD)/libpfaff.a: $(LIBRARY)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/libpfaff.so: $(LIBRARY) lib/pfaff.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -Wl,--version-script=lib/pfaff.map \
	    -Wl,-z,defs -Wl,--no-undefined-version $(LIBRARY) $(LIBS) -o $(BUILD)/$(SONAME).$(VERSION)
	ln -sf $(SONAME).$(VERSION) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# With the library inside it, the command runs from wherever it is put.
$(BUILD)/pfaff: $(COMMAND) $(BUILD)/libpfaff.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

demo: $(BUILD)/pfaff
	@cat doc/examples/rolling_disk.pfaff
	@echo
	$(BUILD)/pfaff run doc/examples/rolling_disk.pfaff --every 0.02 --stats -o $(BUILD)/rolling_disk.csv \
	    --html $(BUILD)/rolling_disk.html
	@echo
	@echo "Some of $(BUILD)/rolling_disk.csv. The force that keeps the disk from slipping is lambda(rolling), in newtons."
	@awk -F, -v wanted="t x y lean lambda(rolling).x lambda(rolling).y grip energy" -f doc/examples/columns.awk \
	    $(BUILD)/rolling_disk.csv | awk 'NR == 1 || (NR % 5 == 2 && NR < 55)'
	@echo
	@echo "Open $(BUILD)/rolling_disk.html in a browser to watch it roll."

install: all
	install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -m 755 $(BUILD)/pfaff "$(DESTDIR)$(BINDIR)"
	install -m 644 include/pfaff.h "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(BUILD)/libpfaff.a $(BUILD)/$(SONAME).$(VERSION) "$(DESTDIR)$(LIBDIR)"
	ln -sf $(SONAME).$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libpfaff.so"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	    -e 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS) $(FORTRAN_LIBS) -lm|' \
	    pkgconfig/pfaff.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/pfaff.pc"
	install -d "$(DESTDIR)$(MANDIR)/man1" "$(DESTDIR)$(BASHDIR)" "$(DESTDIR)$(ZSHDIR)" "$(DESTDIR)$(FISHDIR)"
	install -m 644 doc/pfaff.1 "$(DESTDIR)$(MANDIR)/man1"
	install -m 644 src/completion/pfaff.bash "$(DESTDIR)$(BASHDIR)/pfaff"
	install -m 644 src/completion/pfaff.zsh "$(DESTDIR)$(ZSHDIR)/_pfaff"
	install -m 644 src/completion/pfaff.fish "$(DESTDIR)$(FISHDIR)"

uninstall:
	rm -f "$(DESTDIR)$(MANDIR)/man1/pfaff.1" "$(DESTDIR)$(BASHDIR)/pfaff" "$(DESTDIR)$(ZSHDIR)/_pfaff" \
	    "$(DESTDIR)$(FISHDIR)/pfaff.fish"
	rm -f "$(DESTDIR)$(BINDIR)/pfaff" "$(DESTDIR)$(INCLUDEDIR)/pfaff.h" \
	    $(foreach file,libpfaff.a libpfaff.so $(SONAME) $(SONAME).$(VERSION) pkgconfig/pfaff.pc,"$(DESTDIR)$(LIBDIR)/$(file)")

doc: | $(AFTER_SETUP)
	@mkdir -p $(BUILD)
	PFAFF_VERSION=$(VERSION) PFAFF_BUILD=$(BUILD) doxygen doc/Doxyfile
	@echo "The reference is in $(BUILD)/html/index.html"

clean:
	rm -rf $(BUILD)

include tests/tests.mk
include tests/fuzz/fuzz.mk
include tests/released/released.mk
include bindings/python/python.mk
-include $(LIBRARY:.o=.d) $(COMMAND:.o=.d)
