#!/bin/sh
# Copies the certificate $2 (path) into a ConfigMap. $1 (string) is fixed or flawed; the flawed build never looks again.
set -eu
loaded=$(cat "$2")
kubectl create configmap published --from-literal="tls.crt=$loaded" --dry-run=client --output yaml |
  kubectl apply --server-side --filename -
while [ "$1" = flawed ] || [ "$(cat "$2")" = "$loaded" ]; do
  sleep 0.1
done
echo "the certificate changed; exiting, to be restarted"
exit 1
