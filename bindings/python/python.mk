# The Python package; the Makefile includes this. hatch_build.py calls python-native and python-sources.
.PHONY: wheel sdist check-python python-native python-sources python-tools

OBJCOPY ?= objcopy
# The folder of the package scipy-openblas32, which is OpenBLAS, LAPACKE and the Fortran runtime.
OPENBLAS ?= $(shell $(VENV)/python -c 'import scipy_openblas32 as blas; print(*blas.__path__)')

# The package carries utf8proc, and with it this licence. These are Debian's place and Fedora's.
UTF8PROC_LICENCE ?= $(firstword $(wildcard /usr/share/doc/libutf8proc-dev/copyright /usr/share/licenses/utf8proc/*))

STAGE := $(BUILD)/python
HATCHLING = cd bindings/python && $(abspath $(VENV))/python -B -m hatchling build
LINK_NATIVE = $(CC) $(CFLAGS) $(LDFLAGS) -s -Wl,-rpath,'$$ORIGIN'

python-tools: | $(AFTER_SETUP)
	@$(VENV)/python -c 'import auditwheel, hatchling, scipy_openblas32' || \
	    { echo "The tools that build the Python package are missing from $(VENV). Run 'make setup'." >&2; exit 1; }

# This OpenBLAS differs from a system's only by the prefix of its names, so the same objects serve both.
python-native: $(BUILD)/libpfaff.a $(COMMAND) | $(if $(filter file,$(origin OPENBLAS)),python-tools)
	printf '#include <lapacke.h>\n_Static_assert(sizeof(lapack_int) == 4, "%s");' \
	    "a wheel needs a build whose LAPACK_CFLAGS give integers of 32 bits" | \
	    $(CC) $(CPPFLAGS) $(LAPACK_CFLAGS) -fsyntax-only -x c -
	rm -rf $(STAGE)/native $(STAGE)/licenses
	mkdir -p $(STAGE)/native $(STAGE)/licenses
	blas="$(OPENBLAS)" && cp "$$blas"/lib/*.so* $(STAGE)/native && \
	    find "$$blas"-*.dist-info -name 'LICENSE*' -exec cat {} + > $(STAGE)/licenses/OpenBLAS.txt
	test -s $(STAGE)/licenses/OpenBLAS.txt
	cp COPYING $(STAGE)/licenses
	$(if $(wildcard $(DYGRAPHS_LICENCE)),cp $(DYGRAPHS_LICENCE) $(STAGE)/licenses/dygraphs.txt)
	$(if $(wildcard $(UTF8PROC_LICENCE)),cp $(UTF8PROC_LICENCE) $(STAGE)/licenses/utf8proc.txt)
	nm -u $< | awk '$$2 ~ /^(cblas|LAPACKE|openblas)_/ && !seen[$$2]++ { print $$2, "scipy_" $$2 }' > $(STAGE)/names
	$(OBJCOPY) --strip-debug --redefine-syms=$(STAGE)/names $< $(STAGE)/libpfaff.a
	$(LINK_NATIVE) -shared -Wl,-soname,$(SONAME) -Wl,--version-script=lib/pfaff.map -Wl,-z,defs \
	    -Wl,--whole-archive $(STAGE)/libpfaff.a -Wl,--no-whole-archive \
	    -L$(STAGE)/native -lscipy_openblas $(UTF8PROC_LIBS) -lm -pthread -o $(STAGE)/native/$(SONAME)
	cp -L "$$(ldd $(STAGE)/native/$(SONAME) | sed -n 's/.*libutf8proc.* => \(.*\) (0x.*/\1/p')" $(STAGE)/native
	$(LINK_NATIVE) $(COMMAND) $(STAGE)/native/$(SONAME) -Wl,-rpath-link,$(STAGE)/native -lm -o $(STAGE)/native/pfaff

python-sources:
	@test -f $(DYGRAPHS) -a -f $(DYGRAPHS_LICENCE) || { echo "A source distribution carries $(DYGRAPHS) and" \
	    "$(DYGRAPHS_LICENCE). Install libjs-dygraphs, or set DYGRAPHS and DYGRAPHS_LICENCE." >&2; exit 1; }
	mkdir -p $(STAGE)/c/dygraphs
	cp -R --parents COPYING include lib src $(filter-out %.d lib/%,$(MAKEFILE_LIST)) $(STAGE)/c
	cp $(DYGRAPHS) $(STAGE)/c/dygraphs/dygraph.min.js
	cp $(DYGRAPHS_LICENCE) $(STAGE)/c/dygraphs/copyright

# auditwheel checks that nothing else is needed, and tags the wheel with the oldest glibc that will do.
wheel: python-native | python-tools
	@test -s $(STAGE)/licenses/utf8proc.txt || { echo "A wheel carries the licence of utf8proc." \
	    "Install libutf8proc-dev, or set UTF8PROC_LICENCE." >&2; exit 1; }
	rm -f $(STAGE)/*.whl $(BUILD)/dist/pfaff-*.whl
	export PFAFF_STAGE=$(abspath $(STAGE)) && $(HATCHLING) -t wheel -d $(abspath $(STAGE)) > /dev/null
	PATH="$(abspath $(VENV)):$$PATH" $(VENV)/python -m auditwheel repair -w $(BUILD)/dist $(STAGE)/*.whl

sdist: python-tools
	rm -f $(BUILD)/dist/pfaff-*.tar.gz
	export DYGRAPHS=$(abspath $(DYGRAPHS)) DYGRAPHS_LICENCE=$(abspath $(DYGRAPHS_LICENCE)) && \
	    $(HATCHLING) -t sdist -d $(abspath $(BUILD))/dist

check-python: all python-tools
	PFAFF_BUILD=$(abspath $(BUILD)) PFAFF_LIBRARY=$(abspath $(BUILD))/$(SONAME) PYTHONDONTWRITEBYTECODE=1 \
	    PYTHONPATH=$(abspath bindings/python/src) $(VENV)/python -m pytest -q -p no:cacheprovider bindings/python/tests
