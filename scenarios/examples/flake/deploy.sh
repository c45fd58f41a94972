#!/bin/sh
# Deploys a shop into a new namespace. It has more than one race, and failed-job.log shows which of them a CI job lost.
set -eu
kubectl create namespace shop
kubectl get configmap kube-root-ca.crt --namespace shop --output name
kubectl run web --image example.com/web --namespace shop
