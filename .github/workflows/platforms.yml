# Tests on real Windows, macOS and Arm: the wheels that Linux builds, and the README's commands.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install build lief
      - run: tools/release
      - run: python .ci/check_wheels.py dist
      - name: Record the answers on Linux
        run: |
          pip install dist/*-manylinux*_x86_64.whl
          python .ci/answers.py dist/linux.npz
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  wheel:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
        platform:
          - { runner: windows-2025, tag: win_amd64 }
          - { runner: macos-15, tag: macosx_12_0_arm64 }
          - { runner: macos-15-intel, tag: macosx_11_0_x86_64 }
          - { runner: ubuntu-24.04-arm, tag: manylinux_2_17_aarch64 }
          - { runner: ubuntu-24.04, tag: manylinux_2_17_x86_64 }
    runs-on: ${{ matrix.platform.runner }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      TAG: ${{ matrix.platform.tag }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - name: Install the wheel, without the source or the JIT that could stand in for it
        run: |
          rm -r navmesh
          pip install "$(echo dist/*-"$TAG".whl)[geo,models]" pytest scipy gymnasium rtree
          pip uninstall --yes numba llvmlite
      - run: navmesh demo
      - run: pytest -q --ignore tests/playground --ignore tests/benchmarks
      - name: Compare the answers with those on Linux
        if: ${{ !cancelled() }}
        run: |
          python .ci/answers.py here.npz
          python .ci/answers.py dist/linux.npz here.npz

  source:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2025, macos-15, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: pwsh
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --verbose .
      - run: navmesh demo
      - name: Check that the install compiled the kernels
        run: python -I -c "import sys, navmesh as nm; nm.bake(nm.levels.two_floors()); sys.exit('numba' in sys.modules)"
      - run: pip install -e ".[test]"
      - name: Test with the JIT
        run: pytest -q --ignore tests/playground --ignore tests/benchmarks
