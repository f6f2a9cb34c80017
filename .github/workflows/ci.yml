# Checked with actionlint, and not run: the project is not hosted on GitHub. Its own CI runs .ci/run.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  replay:
    name: Against R's recorded answers, without R
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install, with the versions that the examples were recorded beside
        run: |
          sed -nE 's/^  - (pandas|pytest|scikit-learn|scipy|statsmodels)=/\1==/p' r_env/environment.yml >pins.txt
          python -m pip install . --requirement pins.txt
      - run: pytest examples --r-mode replay
      - run: widebench parity --recorded --out runs/parity

  live:
    name: Everything, with R
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache@v5
        with:
          path: .conda
          key: conda-${{ runner.os }}-${{ hashFiles('r_env/*', 'harness/widebench/r/recipe/*') }}
      - run: .ci/run
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: parity
          path: runs/ci-parity
