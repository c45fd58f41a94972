apiVersion: tardy/v1
kind: Scenario
name: late-root-ca
description: A script makes a namespace and reads the CA ConfigMap that the controller manager puts into it.
labels: [example, certs]
vars: {build: fixed}
steps:
  - name: read-ca
    run: [./read-root-ca.sh, "${build}", "${work}/ca.crt"]
    guards: [{file: "${work}/ca.crt"}]
faults:
  - late: configmaps/team/kube-root-ca.crt
