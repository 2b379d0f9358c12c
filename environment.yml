# The dependencies are listed in pyproject.toml; conda provides only Python.
name: bothways
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - --editable .[dev]
