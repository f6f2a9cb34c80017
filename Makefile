BIN := .conda/bin
ENV := .conda/.built
WIDEBENCH := $(BIN)/widebench
HAS_R := $(BIN)/python -c 'from widebench import r; r.r_versions()' 2>/dev/null
SLICE := --tasks Colon,SRBCT_1,SRBCT_4 --max-features 200 --repeats 2

.PHONY: env replicate textbook widths parity swarm bench test lint package

env: $(ENV)

$(ENV): r_env/environment.yml r_env/install.R r_env/build.sh pyproject.toml
	r_env/build.sh
	touch $@

replicate: $(ENV)
	$(WIDEBENCH) replicate --out results/replicate
	@if $(HAS_R); then \
	  set -ex; \
	  $(WIDEBENCH) replicate --engine both $(SLICE) --out results/replicate/slice; \
	  $(WIDEBENCH) parity --out results/parity; \
	else \
	  echo "R cannot run here, so the engines were not compared. See: $(WIDEBENCH) doctor"; \
	fi

textbook: $(ENV)
	$(WIDEBENCH) replicate --variant textbook --out results/textbook

widths parity swarm bench: $(ENV)
	$(WIDEBENCH) $@ --out results/$@

test: $(ENV)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(ENV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

package: $(ENV)
	.ci/check-package
