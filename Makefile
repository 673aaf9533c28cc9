# Every target sets up what it needs in .venv.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
PIP_INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
KERNELS := $(wildcard grammar/_core/*.pyx grammar/_core/*.pxd)

.PHONY: demo test lint bench build-checked test-checked check-install check-release

demo: $(VENV)/compiled
	printf bafbcdbafecfbafbcdbcfecdbafbcdb | $(BIN)/grammar induce --output $(VENV)/demo.json >/dev/null
	$(BIN)/grammar show $(VENV)/demo.json
	$(BIN)/agrl train Qbert --agent ddqn --steps 10000 --rounds 3 --eval-episodes 5

test: $(VENV)/compiled $(VENV)/tools
	$(BIN)/pytest --numprocesses 2 --dist worksteal -p no:benchmark $(ARGS)

lint: $(VENV)/compiled $(VENV)/tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/cython-lint $(KERNELS)
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml grammar._core

# Training gets a process of its own, as in real use: what the allocator has seen before changes
# how much Stable-Baselines3 pays in page faults.
BENCH = $(BIN)/pytest --benchmark-timer=time.process_time --benchmark-columns=min,median,rounds
bench: $(VENV)/compiled $(VENV)/tools
	$(BENCH) benchmarks --ignore benchmarks/test_training.py $(ARGS)
	$(BENCH) benchmarks/test_training.py

# The grammar tests on a bounds-checked build under AddressSanitizer and UBSan (Linux, GCC).
# CPython never frees everything at exit, so leaks have a test of their own. A failed bounds check
# in a `noexcept` function can only warn, so that warning is an error.
test-checked: export PYTHONPATH := $(CURDIR)/build/checked/lib
test-checked: export PYTHONSAFEPATH := 1
test-checked: build-checked $(VENV)/tools
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
	$(BIN)/pytest tests/core tests/storage --numprocesses 2 --dist worksteal --capture=sys \
		-p no:benchmark -W error::pytest.PytestUnraisableExceptionWarning $(ARGS)

build-checked: $(VENV)/installed
	GRAMMAR_CHECKED_BUILD=1 $(BIN)/python setup.py --quiet build \
		--build-base build/checked --build-lib build/checked/lib

check-install: $(VENV)/tools
	.ci/check-install

check-release:
	.ci/check-release

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP_INSTALL) Cython setuptools
	$(PIP_INSTALL) --no-build-isolation --editable ".[rl]"
	touch $@ $(VENV)/compiled

$(VENV)/tools: requirements-dev.txt $(VENV)/installed
	$(PIP_INSTALL) --requirement requirements-dev.txt
	touch $@

# An editable install keeps its old binaries when a kernel changes. make does not notice that the
# install itself has just built them, so the recipe looks again.
$(VENV)/compiled: $(KERNELS) setup.py | $(VENV)/installed
	@[ -e $@ ] && [ -z "$$(find $^ -newer $@)" ] || $(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
