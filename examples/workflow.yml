# For your own project: copy this to .github/workflows/r-parity.yml. It expects an extra named `test` that
# installs pytest and widebench. Checked with actionlint, and not run on GitHub.
name: R parity

on:
  push:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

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
      - run: python -m pip install ".[test]"
      - run: pytest --r-mode replay

  live:
    name: Against R, which must confirm the recordings
    # Weekly and on request. Delete this line to run it on every push too.
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v3
      - run: python -m pip install ".[test]"
      - run: widebench setup-r --packages MASS  # your R packages, with commas between
      - run: pytest --r-mode live
