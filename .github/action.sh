#!/usr/bin/env bash
# The action's own steps. Its inputs come as the strings INPUT_*, and each becomes one argument, whatever it holds.
set -euo pipefail
declare -r cache="${RUNNER_TEMP:?}/tardy-cache"
declare source digest
source=$(cd "$(dirname "$0")/.." && pwd)
digest=$(cd "$source" && find go.mod go.sum cmd harness -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)

if [[ ${1:-} == describe ]]; then
  echo "digest=$digest"
  command -v go >/dev/null || echo go=missing
  exit 0
fi

# Ubuntu forbids the user namespaces that pods need. A hosted runner is thrown away after its job, and any other is its
# owner's to change. If this fails, Tardy says what to do when a scenario needs them.
declare -r restriction=kernel.apparmor_restrict_unprivileged_userns
if [[ ${RUNNER_ENVIRONMENT:-} == github-hosted && $(sysctl -n $restriction 2>/dev/null) == 1 ]]; then
  sudo -n sysctl -w $restriction=0 || true
fi

# The command is built once for each state of its source.
declare -r tardy="$cache/bin/$digest/tardy"
if [[ ! -x $tardy ]]; then
  rm -rf "${cache:?}/bin"
  GOTOOLCHAIN=auto go build -C "$source" -buildvcs=false -o "$tardy" \
    -ldflags "-X github.com/tardy/tardy/harness/internal/base/version.release=source-${digest:0:12}" ./cmd/tardy
fi

declare -a arguments=("${INPUT_COMMAND:-run}")
declare flag variable line paths=${INPUT_PATHS:-}
for flag in seed seeds shard cluster kubernetes like test; do
  variable=INPUT_$(tr '[:lower:]' '[:upper:]' <<<"$flag")
  [[ -z ${!variable:-} ]] || arguments+=("--$flag=${!variable}")
done
while IFS= read -r line; do
  [[ -z $line ]] || arguments+=("--known=$line")
done <<<"${INPUT_KNOWN:-}"
if [[ ${arguments[0]} == run ]]; then
  paths=${paths:-scenarios}
elif [[ ${INPUT_RESUME:-} == true && -z ${INPUT_LIKE:-} ]]; then
  arguments+=(--resume)
fi
while IFS= read -r line; do
  [[ -z $line ]] || arguments+=("$line")
done <<<"$paths"$'\n'"${INPUT_ARGS:-}"

declare -i status=0 signalled=0
# Tardy writes its report and removes its clusters when it is signalled. Only the runner's first signal is passed on,
# since a second would end it before it is done. The trap comes first, or a signal could leave Tardy running untold.
trap 'trap "" INT TERM; signalled=1; [[ ${!:-} ]] || exit 130; kill -TERM $! || true' INT TERM
# The runner's own kubectl may be several versions ahead of the server.
TARDY_CACHE="$cache/kubernetes" TARDY_OWN_KUBECTL=1 "$tardy" "${arguments[@]}" &
declare -i pid=$!
wait $pid || status=$?
if ((signalled)); then # the signal ended the wait, and not Tardy
  status=0
  wait $pid || status=$?
fi
# A run that got to a verdict has all its binaries, so the cache is worth saving.
case $status in 0 | 1 | 3) echo installed=true >>"${GITHUB_OUTPUT:-/dev/null}" ;; esac
exit $status
