PYTHON ?= python3
BIN := .venv/bin
PIP := -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint check-wheel test-engine test-frameworks test-agents bench soak screenshots recording reference schema lock

demo: .venv/installed
	$(BIN)/runhud demo

# Four workers keep two cores busy, since many tests mostly wait for a process or a thread.
test: .venv/installed-test
	$(BIN)/pytest -q -n 4 --dist worksteal

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright
	$(BIN)/lint-imports --no-logo

check-wheel: .venv/installed
	PYTHON=$(BIN)/python .ci/check-wheel

test-engine: .venv/installed-test .venv-engine/installed
	COHORTE_VENV=$(CURDIR)/.venv-engine $(BIN)/pytest -q -m engine

test-frameworks: .venv/installed-test .venv-frameworks/installed
	FRAMEWORKS_PYTHON=$(CURDIR)/.venv-frameworks/bin/python $(BIN)/pytest -q -m frameworks

# Needs Linux and npm. The tests run in a network namespace of their own, which has only loopback.
test-agents: .venv/installed-test .agents/installed
	AGENTS_FOLDER=$(CURDIR)/.agents unshare --net $$([ "$$(id -u)" = 0 ] || echo --map-root-user) $(BIN)/pytest -q -m agents tests/agents

bench: .venv/installed .venv-toolong/installed
	$(BIN)/python benchmarks/bench.py --toolong .venv-toolong/bin/tl $(ARGS)

soak: .venv/installed-test
	$(BIN)/python benchmarks/soak.py $(ARGS)

screenshots: .venv/installed-test
	$(BIN)/python tests/support/scenes.py

recording: .venv/installed-test
	$(BIN)/python tests/support/recording.py

reference: .venv/installed
	$(BIN)/python tests/support/reference.py

schema: .venv/installed
	$(BIN)/python tests/support/own_schema.py

# Needs uv. The lock pins every package, for every platform and Python that runhud supports.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -q -o requirements.lock

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "runhud needs Python 3.11 or later: set PYTHON")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) -c requirements.lock -e .
	@touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python $(PIP) -c requirements.lock -e '.[$*]'
	@touch $@

# The engine needs Python 3.12 or later. It is no dependency of runhud, so it has a venv of its own.
ENGINE_PYTHON ?= $(shell for python in python3.14 python3.13 python3.12 $(PYTHON); do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo $$python && break; done)

.venv-engine/installed:
	@test -n "$(ENGINE_PYTHON)" || { echo "The Cohorte engine needs Python 3.12 or later: set ENGINE_PYTHON"; exit 1; }
	$(ENGINE_PYTHON) -m venv .venv-engine
	.venv-engine/bin/python $(PIP) cohorte-engine==1.0.0a25
	@touch $@

# The frameworks are no dependencies of runhud, and `runhud.report` needs none of runhud's own.
.venv-frameworks/installed:
	$(PYTHON) -m venv .venv-frameworks
	.venv-frameworks/bin/python $(PIP) langgraph==1.3.6 pydantic-ai-slim==2.82.0 openai-agents==0.28.0 inspect-ai==0.3.298
	.venv-frameworks/bin/python $(PIP) --no-deps -e .
	@touch $@

.agents/installed:
	npm install --silent --ignore-scripts --no-audit --prefix .agents @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
	@touch $@

.venv-toolong/installed:
	$(PYTHON) -m venv .venv-toolong
	.venv-toolong/bin/python $(PIP) toolong==1.5.0
	@touch $@
