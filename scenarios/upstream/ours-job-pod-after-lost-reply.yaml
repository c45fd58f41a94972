# A finding of Tardy's own, which upstream has not confirmed and may well accept: when the reply to its create is lost
# while its watch of pods lags, the Job controller starts a second pod for a Job of one.
apiVersion: tardy/v1
kind: Scenario
name: job-pod-after-lost-reply
labels: [upstream, ours, controller-manager]
vars: {kubernetes: 1.34.3}
cluster: {controllers: []}
operators:
  - name: jobs
    run: exec ../../bin/upstream/kubernetes-${kubernetes}/bin/kube-controller-manager --kubeconfig "$KUBECONFIG"
      --controllers=job --leader-elect=false --secure-port=0
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
steps:
  - apply: manifests/job.yaml
faults:
  - lose: {program: jobs, verb: create, resource: pods}
  - stale: {program: jobs, resource: pods}
    until: {objects: pods/default, cel: "size(items) > 1"}
expect:
  - {object: jobs/default/once, cel: "self.status.active == 1"}
always:
  - {objects: pods/default, cel: "size(items) <= 1"}
knownFailure: [always]
