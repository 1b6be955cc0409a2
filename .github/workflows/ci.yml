name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      # The tests load BPF programs and mount loop devices, so the container shares the runner's devices.
      - run: >
          docker run --rm --privileged --init --volume /dev:/dev --volume "$PWD:/checkout:ro" rust:1.95-bookworm
          sh -c 'cp -r /checkout /turntrace && exec /turntrace/.ci/run'
