PYTHON ?= python3
BIN := .venv/bin
CLANG_SOURCES = $(shell find nodes emulators benchmarks examples tests -name '*.[ch]' -o -name '*.cc')

# The Debian package $(2), unless the command $(1) is there.
lacking = $(shell command -v $(1) >/dev/null || echo $(2))
TEST_PACKAGES = $(strip $(call lacking,tshark,tshark) $(call lacking,chromium,chromium) \
	$(call lacking,influxd,influxdb) $(call lacking,docker-compose,docker-compose) \
	$(call lacking,gdb-multiarch,gdb-multiarch) $(call lacking,ping,iputils-ping) $(call lacking,curl,curl) \
	$(call lacking,coap-client-notls,libcoap3-bin))

# These mostly wait for the wall clock, so they run beside the others, and at a higher priority.
REAL_TIME_TESTS = tests/boards tests/linux

.PHONY: setup demo lint format test test-packages test-setup test-simulated test-real-time test-oldest \
	benchmark studies reference constraints

setup: .venv/installed
	$(BIN)/testbed doctor --install

# Debian ships Python without the module that fills a new environment with pip.
.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "error: $(PYTHON) is not Python 3.11 or later. Name one that is: make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(PYTHON) -m testbed.toolchain.system python3-venv
	$(PYTHON) -m venv .venv

# pip compiles no editable package, and where Python may not either, each start would do it anew.
.venv/installed: pyproject.toml constraints.txt | .venv/bin/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[tools]'
	$(BIN)/python -m compileall -q testbed
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@

# The run builds what it needs, which is less than `setup` does.
demo: .venv/installed
	$(BIN)/python -m testbed.toolchain.system
	$(BIN)/testbed run scenarios/three-hops.yaml

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy testbed benchmarks analysis examples/groupkey/groupkey
	@$(BIN)/clang-format --dry-run --Werror $(CLANG_SOURCES)
	$(BIN)/python -m testbed.toolchain.csharp_lint

format: .venv/installed
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .
	@$(BIN)/clang-format -i $(CLANG_SOURCES)
	$(BIN)/python -m testbed.toolchain.csharp_lint --fix

test:
	$(MAKE) --jobs --keep-going --no-print-directory lint test-simulated test-real-time

test-packages: | .venv/bin/pip
	$(PYTHON) -m testbed.toolchain.system $(TEST_PACKAGES)

# The tests start the command often, and PYTHONDONTWRITEBYTECODE would have it compiled each time.
test-setup: test-packages .venv/dev-installed
	$(BIN)/python -m compileall -q testbed
	$(BIN)/testbed doctor

test-simulated: test-setup
	nice $(BIN)/pytest --numprocesses 2 --dist loadgroup $(addprefix --ignore=,$(REAL_TIME_TESTS))

test-real-time: test-setup
	$(BIN)/pytest --quiet $(REAL_TIME_TESTS)

test-oldest: test-setup
	$(BIN)/python tests/toolchain/oldest.py

benchmark: setup
	$(BIN)/python -m benchmarks

studies: setup
	$(BIN)/python -m analysis $(if $(QUICK),--quick)

reference: .venv/installed
	$(BIN)/testbed schema --markdown >docs/reference.md
	$(BIN)/python -m testbed.results.reference >docs/figures.md

# The newest versions that pyproject.toml allows, from an environment that holds nothing else.
constraints: | .venv/bin/pip
	$(PYTHON) -m venv --clear build/newest
	build/newest/bin/pip install --quiet --disable-pip-version-check --no-compile '.[dev]'
	echo '# The versions that `make` and the Dockerfile install. `make constraints` writes this file.' >constraints.txt
	build/newest/bin/pip freeze --exclude mesh-testbed >>constraints.txt
	rm -r build/newest
