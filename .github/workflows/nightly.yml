name: nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  shards:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
        kubernetes: ["1.32", "1.33", "1.34"]
        cluster: [embedded, kind]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make shard
        env:
          # The run's id is a fresh seed that all shards share.
          SEED: ${{ github.run_id }}
          SEEDS: ${{ matrix.cluster == 'kind' && 8 || 100 }}
          SHARD: ${{ matrix.shard }}/4
          KUBERNETES: ${{ matrix.kubernetes }}
          CLUSTER: ${{ matrix.cluster }}
      - if: ${{ always() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.cluster }}-${{ matrix.kubernetes }}-${{ matrix.shard }}
          path: tardy-out/shards
  merge:
    if: ${{ !cancelled() }}
    needs: shards
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: tardy-out/shards
      - run: make merge
      - if: ${{ always() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: tardy-report
  suites:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        target: [campaign, nightly, test-kind, test-race, fuzz]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # go install reads the history
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - run: make "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v4
        with:
          name: suite-${{ matrix.target }}
          path: tardy-out
