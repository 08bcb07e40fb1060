# On a version tag: builds and checks the wheel, the crate and a tarball, and attaches them to a
# draft release. Nothing is uploaded to a package registry.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Use the minimum Rust version
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal
          rustup default "$version"
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)"
      - name: Check every way to install
        run: packaging/check-install.sh
      - name: Build the wheel against an old glibc
        uses: PyO3/maturin-action@v1
        with:
          manylinux: "2_28"
          args: --release --out wheels --target-dir target/manylinux
      - name: Try the wheel, and pack its programs with completions, man pages and schemas
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install wheels/*.whl jsonschema
          export PATH="$RUNNER_TEMP/venv/bin:$PATH"
          TRUEKILL=$(command -v truekill) .ci/checks/schemas.sh
          mkdir "$RUNNER_TEMP/dist"
          packaging/tarball.sh "$RUNNER_TEMP/venv/bin" "$RUNNER_TEMP/dist"
          cp wheels/*.whl target/package/*.crate "$RUNNER_TEMP/dist"
          cd "$RUNNER_TEMP/dist" && sha256sum truekill-* > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: ${{ runner.temp }}/dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
