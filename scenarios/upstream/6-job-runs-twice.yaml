# https://github.com/kubernetes/kubernetes/issues/130103
# The Job controller runs a finished Job again when its watch of jobs lags behind that of pods.
# --set kubernetes=1.31.4 or 1.33.4 shows it; 1.34.3 passes.
apiVersion: tardy/v1
kind: Scenario
name: job-runs-twice
labels: [upstream, controller-manager]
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
  - name: quiet
    wait: {object: jobs/default/once, cel: "self.status.active == 1 && self.status.ready == 1", then: 1500ms}
  - patch: {objects: pods/default, subresource: status, merge: {status: {phase: Succeeded}}}
faults:
  - stale: {program: jobs, resource: jobs}
    from: {step: quiet}
    until: {missed: 1, then: 4s}
expect:
  - {object: jobs/default/once, cel: "self.status.succeeded == 1"}
always:
  - {requests: {verb: create, resource: pods}, accepted: true, cel: "count <= 1"}
