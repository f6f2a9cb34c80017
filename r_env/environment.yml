# The Python packages of a checkout. build.sh adds Python, NumPy and R from harness/widebench/r/recipe/.
name: widebench
channels: [conda-forge, nodefaults]
dependencies:
  # widebench
  - anndata=0.13.4
  - baycomp=1.0.2
  - beautifulsoup4=4.15.0
  - dask-core=2026.8.0
  - distributed=2026.8.0
  - filelock=4.2.0
  - imbalanced-learn=0.14.1
  - jinja2=3.1.6
  - joblib=1.6.0
  - liac-arff=2.5.0
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - pandas=3.0.6
  - platformdirs=4.13.0
  - pooch=1.9.0
  - psutil=7.2.2
  - pyarrow=25.0.0
  - python-calamine=0.6.1
  - rdata=1.1.0
  - rich=15.0.0
  - scikit-learn=1.8.0
  - scipy=1.18.1
  - cloudpickle=3.1.2
  - skops=0.13.0
  - threadpoolctl=3.7.0
  - typer=0.27.3
  # Development
  - actionlint=1.7.12
  - editables=0.6
  - hatchling=1.32.4
  - hypothesis=6.170.1
  - lifelines=0.30.0  # a port that examples/ checks
  - mkdocs=1.6.1
  - mkdocs-material=9.7.6
  - mkdocstrings-python=2.0.2
  - mypy=1.20.0
  - openpyxl=3.1.5
  - pip=26.2.1
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - python-build=1.6.1
  - r-glmnet=5.0  # a baseline in `make compare-baselines`
  - r-renv=1.2.4  # reads the lock file that `setup-r` writes
  - ruff=0.16.9
  - scikit-bio=0.7.2  # a port that examples/ checks
  - selenium=4.51.0
  - statsmodels=0.15.0
