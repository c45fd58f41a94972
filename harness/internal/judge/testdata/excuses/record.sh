#!/bin/sh
# Records the traces in this folder again, with the tardy on PATH. $@ (strings): the excuses to record; by default all.
set -eu
cd "$(dirname "$0")"
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
for name in ${*:-$(sed -n 's/^name: //p' scenarios.yaml)}; do
  for side in inside outside; do
    after=$(grep -A1 "^name: $name\$" scenarios.yaml | sed -n "s/.*[[ ]$side=\([0-9]*\).*/\1/p")
    tardy run scenarios.yaml --label-filter "$name" --set "after=$after" --seed 1 --out "$out/$side" || [ $? -eq 1 ]
    gzip --best --no-name <"$out/$side/$name-seed1/trace.jsonl" >"$name.$side.jsonl.gz"
  done
done
