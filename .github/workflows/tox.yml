name: tox

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tox:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", environments: "py311,oldest" }
          - { python: "3.12", environments: "py312,docs,example" }
          - { python: "3.13", environments: "py313,bare,pyg" }
          - { python: "3.11", environments: "lint,types,imports" }
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install tox
      - run: tox run -e ${{ matrix.environments }}
