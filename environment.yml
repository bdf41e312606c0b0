# Conda supplies Python, and pip the rest, so that pyproject.toml is the one list of packages.
name: forecasting-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -e .[all]
