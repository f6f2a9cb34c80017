#!/usr/bin/env bash
# Builds .conda/ in the checkout: with R if a conda tool is on PATH, else as a plain virtual environment.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$PWD/.conda
conda=$(command -v micromamba || command -v mamba || command -v conda || true)

if [ -z "$conda" ]; then
  echo "No micromamba, mamba or conda on PATH: building an environment without R. The native engine works."
  [ -x "$prefix/bin/python" ] || python3 -m venv "$prefix"
  "$prefix/bin/python" -m pip install --quiet --editable '.[cluster,dev]'
  exit
fi

# One list for one solve: the checkout's packages, then the recipe that `widebench setup-r` builds from.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
{ cat r_env/environment.yml; sed -n 's/^[a-z]/  - &/p' harness/widebench/r/recipe/*.txt; } >"$work/environment.yml"

if [ -d "$prefix/conda-meta" ]; then
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$conda" env update --quiet --prefix "$prefix" --file "$work/environment.yml"
else
  rm -rf "$prefix"
  "$conda" env create --yes --quiet --prefix "$prefix" --file "$work/environment.yml"
fi
"$prefix/bin/python" -m pip install --quiet --root-user-action ignore --no-index --no-build-isolation --no-deps --editable .
# A missing R package ends the build in CI only: all that is native works without it.
"$prefix/bin/python" -c 'import sys, pathlib, widebench.r.setup as setup
sys.exit(not setup.install_from_cran(pathlib.Path(sys.prefix), [setup.STUDY]))' || [ "${CI:-}" != true ]
