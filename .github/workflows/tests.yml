name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      CARGO_INCREMENTAL: 0
      CARGO_PROFILE_DEV_DEBUG: false
    steps:
      - uses: actions/checkout@v4
      # tests/run fetches lavapipe and the linters with it.
      - uses: mamba-org/setup-micromamba@v2
      - name: Install QEMU and Rust
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends qemu-system-arm qemu-system-misc
          rustup toolchain install
          rustup target add thumbv7em-none-eabihf thumbv6m-none-eabi riscv32imc-unknown-none-elf \
            aarch64-unknown-none wasm32-unknown-unknown
      - run: tests/run
