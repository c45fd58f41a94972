#!/bin/sh
# Saves the cluster's CA as the file $2 (path). $1 (string) is fixed or flawed; the flawed build reads it only once.
set -eu
kubectl create namespace team
if [ "$1" = fixed ]; then
  kubectl wait --for=create configmap/kube-root-ca.crt --namespace team --timeout=20s
fi
ca=$(kubectl get configmap kube-root-ca.crt --namespace team --output 'jsonpath={.data.ca\.crt}')
echo "$ca" > "$2"
