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

if [ -d "$prefix/conda-meta" ]; then
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$conda" env update --quiet --prefix "$prefix" --file r_env/environment.yml
else
  rm -rf "$prefix"
  "$conda" env create --yes --quiet --prefix "$prefix" --file r_env/environment.yml
fi
"$prefix/bin/python" -m pip install --quiet --root-user-action ignore --no-index --no-build-isolation --no-deps --editable .
# Through `run`, or R does not find the environment's compilers.
MAKEFLAGS="-j$(getconf _NPROCESSORS_ONLN)" "$conda" run --prefix "$prefix" Rscript r_env/install.R
