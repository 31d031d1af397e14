# `make demo` and `make test` work on a new Debian or Ubuntu machine. PYTHON and VENV choose another interpreter.

PYTHON ?= python3
VENV ?= .venv
GROUP ?= dev
STRIP ?= true
VERSIONS ?= 3.10 3.11 3.12 3.13 3.14 3.14t 3.15
OLDEST_NUMPY := 2.0.2
WHEEL_BYTES := 40000000
FUZZ_SECONDS ?= 60
BIN := $(VENV)/bin

export CC := clang-22
export CXX := clang++-22
export LDFLAGS := -fuse-ld=lld
# With these, all Python versions and all checkouts share the compiler's object files.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

.PHONY: build demo test test-versions test-libraries test-gpu bench figures lint tsan sanitize fuzz test-numpy wheel sdist test-packages format golden clean

build: $(VENV)/.$(GROUP)
	$(BIN)/pip install --quiet --no-build-isolation --no-deps --editable . --config-settings=build-dir=build/$(notdir $(VENV)) \
	  --config-settings=install.strip=$(STRIP) $(addprefix --config-settings=cmake.define.,$(DEFINES))

$(VENV)/.%: pyproject.toml tools/install-packages
	tools/install-packages
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --group $*
	touch $@

demo: GROUP = build
demo:
	$(MAKE) build GROUP=$(GROUP)
	$(BIN)/python examples/heat.py

test: build
	$(BIN)/pytest --quiet --numprocesses=auto $(TESTS)

test-versions:
	set -e; for version in $(VERSIONS); do \
	  $(MAKE) test PYTHON="$$(tools/find-python $$version)" VENV=.venv-$$version GROUP=test; \
	done

test-libraries:
	$(MAKE) build VENV=.venv-libraries GROUP=libraries
	.venv-libraries/bin/python tools/library_suites.py $(LIBRARIES)

test-gpu:
	$(MAKE) build VENV=.venv-gpu GROUP=gpu
	JITNEY_TEST_NEEDS_GPU=1 .venv-gpu/bin/pytest --quiet tests/cuda
	.venv-gpu/bin/python benchmarks/cuda.py

# Python 3.12 is the one that both have wheels for. The module is built once, against the newest.
test-numpy:
	$(MAKE) .venv-3.12/.test PYTHON="$$(tools/find-python 3.12)" VENV=.venv-3.12 GROUP=test
	.venv-3.12/bin/pip install --quiet --upgrade numpy
	.venv-3.12/bin/pip install --quiet --upgrade --target build/oldest-numpy numpy==$(OLDEST_NUMPY)
	$(MAKE) test VENV=.venv-3.12 GROUP=test
	PYTHONPATH=$(CURDIR)/build/oldest-numpy .venv-3.12/bin/pytest --quiet --numprocesses=auto $(TESTS)

wheel: $(VENV)/.package
	rm -rf build/wheel dist/*.whl
	$(BIN)/pip wheel --quiet --no-build-isolation --no-deps --wheel-dir build/wheel . \
	  --config-settings=build-dir=build/$(notdir $(VENV))
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --wheel-dir dist build/wheel/*.whl
	$(BIN)/auditwheel show dist/*.whl
	test "$$(stat --format=%s dist/*.whl)" -le $(WHEEL_BYTES)

sdist: $(VENV)/.package
	rm -f dist/*.tar.gz
	$(BIN)/python -m build --sdist --no-isolation

test-packages: wheel sdist
	tools/install-packages debootstrap
	tools/check-packages $(BIN)/python dist/*.whl dist/*.tar.gz

bench: build
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/race.py $(KERNELS)

SERIAL_KERNELS = $(filter-out parallel,$(basename $(notdir $(wildcard benchmarks/kernels/*.py))))

# All the figures of docs/performance.md for kernels, and its chart. It takes half an hour.
figures:
	$(MAKE) build VENV=.venv-bench GROUP=bench
	.venv-bench/bin/python benchmarks/race.py $(SERIAL_KERNELS) --scales 0.1 10 --chart docs/kernels.svg
	.venv-bench/bin/python benchmarks/race.py $(SERIAL_KERNELS) --fastmath
	.venv-bench/bin/python benchmarks/race.py $(SERIAL_KERNELS) --avx2
	.venv-bench/bin/python benchmarks/array_peers.py

SOURCES = $(shell git ls-files '*.h' '*.c' '*.cpp')

lint: build
	clang-format-22 --dry-run --Werror $(SOURCES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	printf '%s\n' $(filter-out %.h tests/fuzz/%,$(SOURCES)) | xargs -P "$$(nproc)" -n 4 clang-tidy-22 --quiet -p build/$(notdir $(VENV))

tsan:
	mkdir -p build
	g++ -std=c++20 -O1 -g -fsanitize=thread -Isrc -o build/tsan tests/runtime/threads.cpp \
	  $(addprefix src/runtime/,blocks.cpp errors.cpp memory.cpp natives.cpp footprints.cpp loop_plan.cpp parallel.cpp \
	  partial_results.cpp private_copies.cpp team.cpp workers.cpp) src/support/stack.cpp
	setarch -R build/tsan

sanitize:
	tools/install-packages libclang-rt-22-dev
	$(MAKE) build VENV=.venv-sanitize GROUP=sanitize STRIP=false DEFINES=JITNEY_SANITIZE=ON
	tools/run-sanitized .venv-sanitize/bin/pytest --quiet --numprocesses=auto $(TESTS)

fuzz:
	tools/install-packages libclang-rt-22-dev
	cmake -S tests/fuzz -B build/fuzz -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
	cmake --build build/fuzz
	$(PYTHON) tests/fuzz/seeds.py build/fuzz/corpus
	set -e; cd build/fuzz; for fuzzer in bytecode ir; do \
	  ./$$fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 corpus/$$fuzzer; \
	done

format: $(VENV)/.$(GROUP)
	clang-format-22 -i $(SOURCES)
	$(BIN)/ruff format

golden: build
	JITNEY_REFRESH=1 $(BIN)/pytest --quiet tests/core/test_golden.py

clean:
	rm -rf build dist .venv .venv-*
