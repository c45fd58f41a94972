#!/bin/sh
# Reads the metrics API if the cluster has one. $1 (string) is fixed or flawed; the flawed build takes registered for served.
set -eu
api=apiservice/v1beta1.metrics.k8s.io
if [ -z "$(kubectl get "$api" --ignore-not-found --output name)" ]; then
  echo "this cluster has no metrics"
  exit 0
fi
if [ "$1" = fixed ]; then
  kubectl wait --for=condition=Available "$api" --timeout=20s
fi
kubectl get --raw /apis/metrics.k8s.io/v1beta1
