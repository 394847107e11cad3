# The benchmarks; tests.mk includes this. doc/benchmarks.md lists the variables.
.PHONY: bench bench-peers $(BUILD)/bench/before $(BUILD)/bench/parking

PEERS ?= heyoka casadi mujoco simbody sympy
NUMPY_PYTHON ?= $(BUILD)/venv/bin/python
PEERS_PREFIX ?= $(BUILD)/peers
PEERS_HOME := $(abspath $(PEERS_PREFIX))
PEERS_LIBS := -L$(PEERS_HOME)/lib -Wl,-rpath,$(PEERS_HOME)/lib -lm -pthread

REFEREE := $(BUILD)/tests/bench/referee.o
BENCH_HEADERS := $(wildcard tests/bench/*.h) tests/pendulum.h
OURS := $(addprefix $(BUILD)/bench/,simulation evaluation ensemble realtime mechanisms geometry)
BASELINES := $(addprefix $(BUILD)/bench/,tuned textbook)
CONTESTANTS := $(OURS) $(BASELINES) $(BUILD)/bench/parking $(if $(BEFORE),$(BUILD)/bench/before)
RACE = $(PYTHON) -B tests/bench/race.py --build $(BUILD)/bench $(if $(WORKS),--works $(WORKS)) \
    $(if $(BEFORE),--before) $(addprefix --rounds=,$(ROUNDS)) $(addprefix --patience=,$(PATIENCE))

bench: $(CONTESTANTS) $(BUILD)/bench/from_c.so
	@PFAFF_LIBRARY=$(abspath $(BUILD))/$(SONAME) $(RACE) --python $(NUMPY_PYTHON)

bench-peers: $(PEERS_HOME)/bin/python $(CONTESTANTS) $(BUILD)/bench/referee.so \
    $(addprefix $(BUILD)/bench/,$(filter mujoco simbody,$(PEERS)))
	@$(RACE) --prefix $(PEERS_HOME) --peers $(PEERS)

$(OURS): $(BUILD)/bench/%: $(BUILD)/tests/bench/%.o $(REFEREE) $(BUILD)/libpfaff.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/bench/from_c.so: tests/bench/from_c.c tests/bench/timing.h $(BUILD)/libpfaff.so
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(CFLAGS) $(LDFLAGS) -fPIC -shared $< -L$(BUILD) -lpfaff -Wl,-rpath,$(abspath $(BUILD)) -o $@

# Always linked anew, since BEFORE may name another library each time.
$(BUILD)/bench/before: $(BUILD)/tests/bench/simulation.o $(REFEREE) $(BEFORE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# Always built anew, since OMPL may have come or gone. Of its flags only the folders of headers are taken:
# Debian's ompl.pc names a folder and a library that need not exist.
OMPL ?= $(shell pkg-config --exists ompl 2> /dev/null && echo yes)
$(BUILD)/bench/parking: tests/bench/parking.c $(BUILD)/libpfaff.a
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(CFLAGS) -Wall -Ilib $(if $(OMPL),-DWITH_OMPL) -c $< -o $@.o
	$(if $(OMPL),$(MAKE) $(BUILD)/bench/peer_ompl.o)
	$(if $(OMPL),$(CXX),$(CC)) $(CFLAGS) $(LDFLAGS) $@.o $(if $(OMPL),$(BUILD)/bench/peer_ompl.o -lompl) \
	    $(BUILD)/libpfaff.a $(LIBS) -o $@

$(BUILD)/bench/peer_ompl.o: tests/bench/peers/peer_ompl.cpp tests/bench/parking.h
	@mkdir -p $(@D)
	$(CXX) -O2 -DNDEBUG $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I ompl)) -c $< -o $@

# Each baseline gets the flags that make it fastest, or that a textbook's reader would use.
$(BUILD)/bench/tuned: BASELINE := -O3 -march=native -ffast-math $(if $(filter x86_64,$(shell uname -m)),-mprefer-vector-width=512)
$(BUILD)/bench/textbook: BASELINE = -O2 $(LAPACK_CFLAGS)
$(BASELINES): $(BUILD)/bench/%: tests/bench/%.c $(REFEREE) $(BENCH_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASELINE) $< $(REFEREE) $(LIBS) -o $@

$(PEERS_HOME)/bin/python:
	sh tests/bench/peers/install $(PEERS_HOME)

$(BUILD)/bench/referee.so: tests/bench/referee.c $(BENCH_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -O2 -fPIC -shared $< -lm -pthread -o $@

$(BUILD)/bench/mujoco: tests/bench/peers/peer_mujoco.c $(REFEREE) $(BENCH_HEADERS) $(PEERS_HOME)/bin/python
	@mkdir -p $(@D)
	$(CC) -O2 -isystem $(PEERS_HOME)/include $< $(REFEREE) -lmujoco $(PEERS_LIBS) -o $@

$(BUILD)/bench/simbody: tests/bench/peers/peer_simbody.cpp $(REFEREE) $(BENCH_HEADERS) $(PEERS_HOME)/bin/python
	@mkdir -p $(@D)
	$(CXX) -O2 -DNDEBUG -isystem $(PEERS_HOME)/include/simbody $< $(REFEREE) \
	    -lSimTKsimbody -lSimTKmath -lSimTKcommon $(PEERS_LIBS) -o $@
