#!/bin/sh
# Writes the shop's settings. $1 (string) is fixed or flawed; the flawed build assumes that the namespace is there.
set -eu
if [ "$1" = fixed ]; then
  kubectl wait --for=create namespace/shop --timeout=20s
fi
kubectl create configmap settings --namespace shop --from-literal=currency=EUR
