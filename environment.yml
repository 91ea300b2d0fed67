# conda env create -f environment.yml, from this folder. pyproject.toml lists the packages.
name: s2hlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -e .[dev]
