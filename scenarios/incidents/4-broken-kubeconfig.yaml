# Incident 4 (OCPBUGS-33564). The flawed gate logs its errors and loses them: with a broken kubeconfig it panics or
# exits 0, and the bootstrap node is torn down without a quorum.
apiVersion: tardy/v1
kind: Scenario
name: kubeconfig-missing
labels: [incident-4]
vars: {build: fixed}
setup: [manifests/etcd.yaml]
steps:
  - name: quorum
    run: [../../bin/quorumgate, "--build=${build}", "--timeout=${scaled:500ms}"]
    outcome: fails
faults:
  - kubeconfig: {program: quorum, broken: missing}
---
apiVersion: tardy/v1
kind: Scenario
name: kubeconfig-malformed-ca
labels: [incident-4]
vars: {build: fixed}
setup: [manifests/etcd.yaml]
steps:
  - name: quorum
    run: [../../bin/quorumgate, "--build=${build}", "--timeout=${scaled:500ms}"]
    outcome: fails
faults:
  - kubeconfig: {program: quorum, broken: malformed-ca}
---
apiVersion: tardy/v1
kind: Scenario
name: kubeconfig-wrong-ca
labels: [incident-4]
vars: {build: fixed}
setup: [manifests/etcd.yaml]
steps:
  - name: quorum
    run: [../../bin/quorumgate, "--build=${build}", "--timeout=${scaled:500ms}"]
    outcome: fails
faults:
  - kubeconfig: {program: quorum, broken: wrong-ca}
---
apiVersion: tardy/v1
kind: Scenario
name: kubeconfig-unauthorized
labels: [incident-4]
vars: {build: fixed}
setup: [manifests/etcd.yaml]
steps:
  - name: quorum
    run: [../../bin/quorumgate, "--build=${build}", "--timeout=${scaled:500ms}"]
    outcome: fails
faults:
  - kubeconfig: {program: quorum, broken: unauthorized}
