name: Tardy
description: Reproduce Kubernetes races on purpose, and upload the report
inputs:
  command:
    description: run, or explore
    default: run
  paths:
    description: Scenario files and folders, one to a line. By default run takes scenarios, and explore tardy.yaml or what args give.
    default: ""
  seed:
    description: The first seed. Without it the run's id is used, which all shards share.
    default: ""
  seeds:
    description: How many seeds to run
    default: ""
  shard:
    description: Part I of N, written I/N
    default: ""
  cluster:
    description: embedded or kind
    default: ""
  kubernetes:
    description: The Kubernetes version, such as "1.33"
    default: ""
  like:
    description: For explore, the path of a failed job's log, whose failure it is to reproduce
    default: ""
  test:
    description: For explore, the command that runs your e2e tests, such as go test ./test/e2e
    default: ""
  known:
    description: For explore, files and folders whose findings do not fail the job, one to a line
    default: ""
  resume:
    description: For explore, whether to go on from the last run of this job, so that nights add up. With like it never does.
    default: "true"
  args:
    description: More arguments, one to a line, such as --set=build=flawed
    default: ""
  artifact:
    description: The name of the uploaded results, which must differ between the jobs of a matrix
    default: tardy
runs:
  using: composite
  steps:
    - name: Look at the runner
      id: runner
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/action.sh" describe >> "$GITHUB_OUTPUT"'
    - name: Install Go
      if: ${{ steps.runner.outputs.go == 'missing' }}
      uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    # Unpacked images are left out. They may be private, and any pull request can restore a cache.
    - name: Restore Tardy and the Kubernetes binaries
      id: binaries
      uses: actions/cache/restore@v5
      with:
        path: |
          ${{ runner.temp }}/tardy-cache/bin
          ${{ runner.temp }}/tardy-cache/kubernetes/kubernetes-*
        key: tardy-${{ runner.os }}-${{ runner.arch }}-${{ inputs.cluster }}-${{ inputs.kubernetes }}-${{ steps.runner.outputs.digest }}
        restore-keys: tardy-${{ runner.os }}-${{ runner.arch }}-${{ inputs.cluster }}-${{ inputs.kubernetes }}-
    - name: Restore what explore has tried
      id: tried
      if: ${{ inputs.command == 'explore' && inputs.resume == 'true' && inputs.like == '' }}
      uses: actions/cache/restore@v5
      with:
        path: tardy-out/resume
        key: tardy-resume-${{ github.job }}-${{ inputs.artifact }}-run-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: tardy-resume-${{ github.job }}-${{ inputs.artifact }}-run-
    - name: Run Tardy
      id: run
      shell: bash
      # The runner signals only the step's first process when the job is cancelled, so the script has to be that.
      run: exec "$GITHUB_ACTION_PATH/.github/action.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_SEED: ${{ inputs.seed || github.run_id }}
        INPUT_SEEDS: ${{ inputs.seeds }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_KUBERNETES: ${{ inputs.kubernetes }}
        INPUT_LIKE: ${{ inputs.like }}
        INPUT_TEST: ${{ inputs.test }}
        INPUT_KNOWN: ${{ inputs.known }}
        INPUT_RESUME: ${{ inputs.resume }}
        INPUT_ARGS: ${{ inputs.args }}
    # These two are saved even after a finding, which actions/cache alone would not do.
    - name: Save Tardy and the Kubernetes binaries
      if: ${{ always() && steps.run.outputs.installed == 'true' && steps.binaries.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ runner.temp }}/tardy-cache/bin
          ${{ runner.temp }}/tardy-cache/kubernetes/kubernetes-*
        key: ${{ steps.binaries.outputs.cache-primary-key }}
    - name: Save what explore has tried
      if: ${{ always() && steps.tried.outcome == 'success' }}
      uses: actions/cache/save@v5
      with:
        path: tardy-out/resume
        key: ${{ steps.tried.outputs.cache-primary-key }}
    - name: Upload the report
      if: ${{ always() }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: tardy-out
