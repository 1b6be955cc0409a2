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
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu keeps user namespaces from the agents' sandboxes and from rootless Podman.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .github/in-debian.sh .ci/run
