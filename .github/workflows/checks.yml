# Every check that a change must pass. .ci/run holds them, and sets up what they need with the runner's conda.
# The other jobs repeat some of them on the oldest libraries, and on Windows and macOS.
name: checks

on:
  push:
    branches: ["main"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: .ci/run

  oldest:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: .ci/oldest

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      DOTNET_CLI_TELEMETRY_OPTOUT: 1
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: actions/setup-dotnet@v5
        with: {dotnet-version: "10.0.x"}
      - uses: actions/setup-node@v6
        with: {node-version: "24.x", package-manager-cache: false}
      - run: python -m pip install --editable ".[dev]"
      - name: Mutation-test the examples, in both languages
        run: mutaflow verify
      - name: Install a wheel and a git address, and use each
        if: ${{ !cancelled() }}
        run: python -m pytest -n0 tests/system/test_windows.py tests/test_first_run.py
