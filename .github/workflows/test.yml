name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - uses: mamba-org/setup-micromamba@v2
      # As root, for the torture's mounts.
      - run: sudo --preserve-env env "PATH=$PATH" scripts/test
