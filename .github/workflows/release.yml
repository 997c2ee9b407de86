# Builds and checks the archives and the wheels, and keeps them with the run. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { machine: ubuntu-24.04, system: linux }
          - { machine: ubuntu-24.04-arm, system: linux }
          - { machine: macos-15, system: macos }
    runs-on: ${{ matrix.machine }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: .ci/release --system ${{ matrix.system }}
      - run: .ci/check-release
      - uses: actions/upload-artifact@v6
        with:
          name: proofgate-${{ matrix.system }}-${{ runner.arch }}
          path: target/dist
