# Builds and tests a wheel for each system. A tag such as v0.2.0 also drafts a release that holds them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  browser-runtime:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup target add wasm32-unknown-unknown
      - run: cargo build-browser
      - uses: actions/upload-artifact@v4
        with:
          name: browser-runtime
          path: target/browser-runtime

  wheel:
    needs: browser-runtime
    strategy:
      fail-fast: false
      matrix:
        # A wheel needs the C library of the Linux that built it, or a later one.
        system: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v5
        with:
          name: browser-runtime
          path: target/browser-runtime
      - if: runner.os == 'Linux'
        run: .ci/install libegl1 libgl1-mesa-dri
      # These machines have no graphics driver.
      - if: runner.os == 'Windows'
        run: echo WITHOUT_OPENGL=true >> "$GITHUB_ENV"
      - run: rustup update stable && python -m pip install "$(grep ^maturin .ci/requirements.txt)"
      - run: .ci/wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.system }}
          path: target/wheels

  draft:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: wheel-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --repo "$GITHUB_REPOSITORY" --title "$GITHUB_REF_NAME" ./*.whl
        env:
          GH_TOKEN: ${{ github.token }}
