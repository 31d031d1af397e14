# `make demo` and `make test` work on a new Debian or Ubuntu machine. PYTHON and VENV choose another interpreter.

PYTHON ?= python3
VENV ?= .venv
GROUP ?= dev
STRIP ?= true
VERSIONS ?= 3.10 3.11 3.12 3.13 3.14 3.15
BIN := $(VENV)/bin

export CC := clang-22
export CXX := clang++-22
export LDFLAGS := -fuse-ld=lld
# With these, all Python versions and all checkouts share the compiler's object files.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

.PHONY: build demo test test-versions test-libraries bench lint tsan format golden clean

build: $(VENV)/.$(GROUP)
	$(BIN)/pip install --quiet --no-build-isolation --no-deps --editable . --config-settings=build-dir=build/$(notdir $(VENV)) \
	  --config-settings=install.strip=$(STRIP) $(addprefix --config-settings=cmake.define.,$(DEFINES))

$(VENV)/.$(GROUP): pyproject.toml tools/install-packages
	tools/install-packages
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --group $(GROUP)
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

bench: build
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/race.py $(KERNELS)

SOURCES = $(shell git ls-files '*.h' '*.c' '*.cpp')

lint: build
	clang-format-22 --dry-run --Werror $(SOURCES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	printf '%s\n' $(filter-out %.h,$(SOURCES)) | xargs -P "$$(nproc)" -n 4 clang-tidy-22 --quiet -p build/$(notdir $(VENV))

tsan:
	mkdir -p build
	g++ -std=c++20 -O1 -g -fsanitize=thread -Isrc -o build/tsan tests/runtime/threads.cpp \
	  $(addprefix src/runtime/,blocks.cpp errors.cpp memory.cpp natives.cpp footprints.cpp loop_plan.cpp parallel.cpp \
	  partial_results.cpp private_copies.cpp team.cpp workers.cpp)
	setarch -R build/tsan

format: $(VENV)/.$(GROUP)
	clang-format-22 -i $(SOURCES)
	$(BIN)/ruff format

golden: build
	JITNEY_REFRESH=1 $(BIN)/pytest --quiet tests/core/test_golden.py

clean:
	rm -rf build .venv .venv-*
