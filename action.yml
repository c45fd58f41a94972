name: Tardy
description: Reproduce Kubernetes start-up races on purpose, and upload the report
inputs:
  command:
    description: run, or explore
    default: run
  paths:
    description: Scenario files and folders, one to a line
    default: scenarios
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
  args:
    description: More arguments, one to a line, such as --set=build=flawed
    default: ""
  artifact:
    description: The name of the uploaded results, which must differ between the jobs of a matrix
    default: tardy
runs:
  using: composite
  steps:
    - name: Restore Tardy and the Kubernetes binaries
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/tardy-cache
        key: tardy-${{ runner.os }}-${{ runner.arch }}-${{ inputs.kubernetes }}-${{ github.run_id }}
        restore-keys: tardy-${{ runner.os }}-${{ runner.arch }}-${{ inputs.kubernetes }}-
    - name: Run Tardy
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/action.sh"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_SEED: ${{ inputs.seed || github.run_id }}
        INPUT_SEEDS: ${{ inputs.seeds }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_KUBERNETES: ${{ inputs.kubernetes }}
        INPUT_ARGS: ${{ inputs.args }}
    - name: Upload the report
      if: ${{ always() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: tardy-out
