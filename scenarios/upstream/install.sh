#!/bin/sh
# Installs the released programs that these scenarios run, each into bin/upstream/NAME-VERSION.
# $1 (string): "quick" for those from conda-forge that make test uses, or "all" for KubeRay too, which takes minutes to build.
set -eu
cd "$(dirname "$0")/../.."
cache="${XDG_CACHE_HOME:-$HOME/.cache}/tardy-upstream"
mkdir -p "$cache" bin
ln -sfn "$cache" bin/upstream

# $1 (string) is the name here, $2 (string) the package, $3 (string) its version.
from_conda() {
  [ ! -e "$cache/$1-$3/complete" ] || return 0
  rm -rf "${cache:?}/$1-$3"
  if micromamba create --yes --quiet --prefix "$cache/$1-$3" --override-channels --channel conda-forge "$2=$3" >/dev/null; then
    touch "$cache/$1-$3/complete"
  else
    echo "cannot install $2 $3; the scenarios that need it will be skipped" >&2
  fi
}

if command -v micromamba >/dev/null; then
  for version in 1.24.3 1.31.4 1.34.3; do from_conda kubectl kubernetes-client "$version"; done
  for version in 1.31.4 1.33.4 1.34.3; do from_conda kubernetes kubernetes-server "$version"; done
  for version in 3.9.0 3.14.4 4.2.0; do from_conda helm kubernetes-helm "$version"; done
  from_conda python python-kubernetes 34.1.0
else
  echo "micromamba is not on PATH, so the scenarios of scenarios/upstream will be skipped" >&2
fi

kuberay="$cache/kuberay-1.5.0"
if [ "${1:-quick}" = all ] && [ ! -e "$kuberay/complete" ]; then
  module=github.com/ray-project/kuberay/ray-operator
  rm -rf "$kuberay"
  mkdir -p "$kuberay/build"
  cd "$kuberay/build"
  go mod init build
  go get "$module@v1.5.0"
  go build -mod=mod -o "$kuberay/bin/" "$module"
  cp -R "$(go list -m -f '{{.Dir}}' "$module")/config/crd/bases" "$kuberay/crds"
  chmod -R u+w "$kuberay/crds"
  touch "$kuberay/complete"
fi
