#!/usr/bin/env bash
# The action's one step. Its inputs come as the strings INPUT_*, and each becomes one argument, whatever it holds.
set -euo pipefail
declare -r cache="${RUNNER_TEMP:?}/tardy-cache"
declare source digest
source=$(cd "$(dirname "$0")/.." && pwd)

# The command is built once for each state of its source.
digest=$(cd "$source" && find go.mod go.sum cmd harness -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
declare -r tardy="$cache/bin/$digest/tardy"
if [[ ! -x $tardy ]]; then
  rm -rf "${cache:?}/bin"
  GOTOOLCHAIN=auto go build -C "$source" -buildvcs=false -o "$tardy" ./cmd/tardy
fi

declare -a arguments=("${INPUT_COMMAND:-run}")
declare flag variable line
for flag in seed seeds shard cluster kubernetes; do
  variable=INPUT_$(tr '[:lower:]' '[:upper:]' <<<"$flag")
  [[ -z ${!variable:-} ]] || arguments+=("--$flag=${!variable}")
done
while IFS= read -r line; do
  [[ -z $line ]] || arguments+=("$line")
done <<<"${INPUT_PATHS:-}"$'\n'"${INPUT_ARGS:-}"

TARDY_CACHE="$cache/kubernetes" exec "$tardy" "${arguments[@]}"
