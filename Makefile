PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OLDEST_PYTHON ?= 3.10
OLDEST := build/oldest
SERVERS := $(abspath build/servers)
LEADERBOARD := build/bfcl_eval-2026.3.23-py3-none-any.whl
MODEL ?= $(or $(SMALTI_TEST_MODEL),$(shell $(BIN)/smalti models pull smol))

# The tests start hundreds of processes, and without bytecode each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-live test-oldest fuzz lint listings bench

demo: $(VENV)/.has-smalti
	$(BIN)/smalti run -w examples/bakery "How much do we owe the mill for orders/flour.txt?" </dev/null

test: $(VENV)/.has-test
	$(BIN)/pytest -n 2

# Against a real Ollama, llama-server and Firefox. With micromamba, they are fetched first.
test-live: $(VENV)/.has-test $(if $(shell command -v micromamba),$(addprefix $(SERVERS)/,ollama llama.cpp firefox))
	PATH="$(SERVERS)/firefox/bin:$$PATH:$(SERVERS)/ollama/bin:$(SERVERS)/llama.cpp/bin" $(BIN)/pytest tests/live

# Each has a folder of its own, since Ollama crashes on the other's libggml.
$(SERVERS)/%:
	micromamba create --quiet --yes --prefix "$@" -c conda-forge "$*=*=cpu*"

$(SERVERS)/firefox:
	micromamba create --quiet --yes --prefix "$@" -c conda-forge firefox geckodriver

# The oldest Python, and the lowest version of each dependency that pyproject.toml allows.
test-oldest: $(VENV)/.has-oldest
	$(BIN)/uv venv --quiet --clear --python "$(OLDEST_PYTHON)" $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --resolution lowest-direct --annotation-style line pyproject.toml \
		--extra otel --extra ray --extra search --extra vectors | grep 'smalti (' > $(OLDEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) --constraint $(OLDEST)/pins.txt -e ".[test]"
	$(OLDEST)/bin/pytest -n 2

fuzz: $(VENV)/.has-test
	$(BIN)/pytest -n 2 tests/test_fuzzing.py --hypothesis-profile fuzz

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for system in linux darwin win32; do $(BIN)/mypy --platform $$system || exit 1; done
	$(BIN)/lint-imports

listings: $(VENV)/.has-smalti
	cd tests && for page in reference python_reference surface; do $(abspath $(BIN))/python -m support.$$page || exit 1; done

bench: $(VENV)/.has-bench $(LEADERBOARD)
	$(BIN)/python -m compileall -q src
	$(BIN)/python benchmarks/overhead.py
	$(BIN)/python benchmarks/engine.py "$(MODEL)"
	$(BIN)/python benchmarks/first_token.py "$(MODEL)"
	$(BIN)/python benchmarks/right_answers.py "$(MODEL)" benchmarks/tasks/tasks.jsonl
	$(BIN)/python benchmarks/large_batch.py 5000
	SMALTI_REPLY_TOKENS=300 $(BIN)/smalti eval $(LEADERBOARD) -m "$(MODEL)" --limit 5 --calling guided --calling native

$(LEADERBOARD): | $(VENV)/.has-smalti
	$(BIN)/python -m pip download --quiet --disable-pip-version-check --no-deps --dest build bfcl-eval==2026.3.23

$(VENV)/.has-smalti: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	touch $@

$(VENV)/.has-%: $(VENV)/.has-smalti
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[$*]"
	touch $@
