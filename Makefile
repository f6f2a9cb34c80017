BIN := .conda/bin
ENV := .conda/.built
WIDEBENCH := $(BIN)/widebench
FILL_TABLES := $(BIN)/python docs/fill_tables.py
HAS_R := $(BIN)/python -c 'from widebench import r; r.r_versions()' 2>/dev/null
CHAINS := svmrfe@5%+mmc,svmrfe@20%+mmc,fscore@5%+mmc,fscore@20%+mmc,fscore@5%+pca,fscore@20%+pca
LINEAR := docs/linear_challengers.py:Ridge,docs/linear_challengers.py:LinearSVM,docs/linear_challengers.py:SparseLogistic

.PHONY: env replicate replicate-r challengers compare compare-baselines compare-simulation compare-speed textbook widths swarm swarm-wide bench parity parity-full false-alarms recordings test examples pairs lint package

env: $(ENV)

$(ENV): r_env/environment.yml $(wildcard harness/widebench/r/recipe/*) r_env/build.sh pyproject.toml
	r_env/build.sh
	touch $@

replicate: $(ENV)
	$(WIDEBENCH) replicate --out results/replicate
	@if $(HAS_R); then \
	  set -ex; \
	  $(WIDEBENCH) replicate --engine r-fast --repeats 1 --table4-repeats 0 --out runs/finalists-in-r; \
	  $(WIDEBENCH) parity --out results/parity; \
	  $(FILL_TABLES); \
	else \
	  echo "R cannot run here, so the engines were not compared. See: $(WIDEBENCH) doctor"; \
	fi

replicate-r: $(ENV)
	$(WIDEBENCH) replicate --engine r-fast --table4-repeats 1 --time-r --out results/replicate-r
	$(FILL_TABLES)

compare: $(ENV)
	$(WIDEBENCH) compare --example colon --out results/compare

compare-baselines compare-simulation: $(ENV)
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/$(subst -,_,$@).py --out results/$@
	$(FILL_TABLES)

compare-speed: $(ENV)
	$(BIN)/python benchmarks/against_release.py --out results/$@
	$(FILL_TABLES)

textbook: $(ENV)
	$(WIDEBENCH) replicate --variant textbook --out results/textbook

widths parity bench: $(ENV)
	$(WIDEBENCH) $@ --out results/$@
	$(FILL_TABLES)

swarm: $(ENV)
	$(WIDEBENCH) swarm --runs 2 --out results/swarm
	$(FILL_TABLES)

# Starts from the store of `make replicate`, if there is one.
challengers: $(ENV)
	mkdir -p runs/challengers results/challengers
	test -e runs/challengers/store.sqlite -o ! -e results/replicate/store.sqlite \
	  || cp results/replicate/store.sqlite runs/challengers/
	$(WIDEBENCH) replicate --reducers $(CHAINS) --out runs/challengers
	cp runs/challengers/challengers.csv results/challengers/chains.csv
	cp runs/challengers/run.json results/challengers/chains.json
	$(WIDEBENCH) replicate --classifiers $(LINEAR) --out runs/challengers
	cp runs/challengers/challengers.csv results/challengers/classifiers.csv
	cp runs/challengers/run.json results/challengers/classifiers.json
	$(FILL_TABLES)

swarm-wide: $(ENV)
	$(WIDEBENCH) replicate --reducers none,mmc,svmrfe,fscore,pso,abc,iwo,ba,gwo --out results/swarm-wide

parity-full: $(ENV)
	$(WIDEBENCH) parity --tasks Colon --max-features 2000 --folds 1 --out runs/parity-full

false-alarms: $(ENV)
	$(BIN)/python -m widebench.gate.false_alarms runs/false-alarms results/false-alarms.csv
	$(FILL_TABLES)

recordings: $(ENV)
	$(WIDEBENCH) parity --record --out runs/recordings

test: $(ENV)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

examples: $(ENV)
	$(BIN)/pytest examples --r-mode replay
	$(BIN)/pytest examples --r-mode live

pairs: $(ENV)
	rm -rf examples/r_recordings
	$(BIN)/pytest examples --r-mode record --pairs=docs/pairs.md

lint: $(ENV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/actionlint .github/workflows/*.yml examples/workflow.yml

package: $(ENV)
	.ci/check-package
