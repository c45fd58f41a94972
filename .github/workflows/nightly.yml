name: nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
# The runner's version is fixed, since pods and the skipping clock depend on its kernel and its AppArmor rules.
jobs:
  shards:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
        kubernetes: ["1.34", "1.35", "1.36", "1.37"]
        cluster: [embedded, kind]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - run: make shard
        env:
          # The run's id is a fresh seed that all shards share.
          SEED: ${{ github.run_id }}
          SEEDS: ${{ matrix.cluster == 'kind' && 8 || 100 }}
          SHARD: ${{ matrix.shard }}/4
          KUBERNETES: ${{ matrix.kubernetes }}
          CLUSTER: ${{ matrix.cluster }}
          # The runner's own kubectl may be several versions from the server.
          TARDY_OWN_KUBECTL: "1"
      - if: ${{ always() }}
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.cluster }}-${{ matrix.kubernetes }}-${{ matrix.shard }}
          path: tardy-out/shards
  merge:
    if: ${{ !cancelled() }}
    needs: shards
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
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: tardy-out/shards
      - run: make merge
      - if: ${{ always() }}
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: tardy-report
  suites:
    runs-on: ubuntu-24.04
    # The most that GitHub allows. No suite should take over two hours, but races takes five if it finds none.
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        target: [campaign, races, no-races, test-kind, test-race, fuzz]
        # As one job, make nightly would take about five hours.
        include:
          - {target: nightly, only: real}
          - {target: nightly, only: incidents-fixed || parity}
          - {target: nightly, only: starved}
          - {target: nightly, only: (nightly || upstream) && !(real || incidents-fixed || parity)}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # go install reads the history
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - uses: mamba-org/setup-micromamba@v3
      - name: Allow the user namespaces that pods and inCluster need
        run: sudo sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
          ONLY: ${{ matrix.only }}
      - if: ${{ failure() || cancelled() }} # a job that times out is cancelled
        uses: actions/upload-artifact@v6
        with:
          name: suite-${{ strategy.job-index }}-${{ matrix.target }}
          # The fuzzer leaves a failing input beside its test.
          path: |
            tardy-out
            harness/**/testdata/fuzz
