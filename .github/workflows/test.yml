name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: python -m pip install -e ".[test,lint]"

      - name: Lint, and check types as this platform sees them
        run: |
          ruff check .
          ruff format --check .
          mypy
          lint-imports

      - name: Run a built-in and a plugin in their workers
        run: |
          react tools run calculator "6*7" | grep 42
          react tools run days_between 2027-01-01 2027-03-01 | grep 59

      - name: Test
        if: runner.os != 'Windows'
        run: pytest

      # The rest need a pseudo-terminal, POSIX signals or file modes.
      - name: Test what can run on Windows
        if: runner.os == 'Windows'
        env:
          PYTHONUTF8: "1" # the tests write their samples in the default encoding
        run: >-
          pytest tests/config tests/engine tests/evaluation tests/models tests/ui
          tests/test_agent.py tests/test_testing.py
