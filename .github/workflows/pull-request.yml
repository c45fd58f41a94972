name: pull request
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - uses: mamba-org/setup-micromamba@v3
      - name: Allow the user namespaces that pods and inCluster need
        run: sudo sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
  scenarios:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - run: make build
      - uses: ./
        with:
          paths: |
            scenarios/incidents
            scenarios/examples
          # Fixed, so that a pull request fails only by what it changes.
          seed: "1"
          seeds: "5"
