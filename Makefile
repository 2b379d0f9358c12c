ENV ?= .venv
BIN := $(ENV)/bin
READY := $(ENV)/.ready

.PHONY: demo test lint env

demo: $(READY)  ## The four course problems, solved both ways
	@$(BIN)/bothways compare

test: $(READY)
	$(BIN)/pytest -n auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

env: $(READY)

$(READY): pyproject.toml environment.yml
	@sh scripts/make-env.sh "$(ENV)"
	@touch $@
