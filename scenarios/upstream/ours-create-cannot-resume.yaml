# A finding of Tardy's own, which upstream has not confirmed and may well intend: killed part of the way through a file,
# kubectl create fails when it is run again, on the objects that it has made.
apiVersion: tardy/v1
kind: Scenario
name: create-cannot-resume
labels: [upstream, ours, kubectl]
vars: {kubectl: 1.34.3}
steps:
  - name: create
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", create, --filename, manifests/two-configmaps.yaml]
faults:
  - kill: create
    from: {response: {verb: create, resource: configmaps}}
knownFailure: [converges]
