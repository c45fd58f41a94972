# https://github.com/kubernetes/kubernetes/issues/131917
# A Job is deleted and made again while its first pod is being created. The Job controller goes on waiting for that pod,
# which belongs to the old Job, and starts none for the new one.
apiVersion: tardy/v1
kind: Scenario
name: recreated-job-gets-no-pod
labels: [upstream, controller-manager]
vars: {kubernetes: 1.34.3}
cluster: {controllers: []}
operators:
  - name: jobs
    run: exec ../../bin/upstream/kubernetes-${kubernetes}/bin/kube-controller-manager --kubeconfig "$KUBECONFIG"
      --controllers=job,garbagecollector --leader-elect=false --secure-port=0
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
steps:
  - apply: manifests/job.yaml
  - wait: {request: {program: jobs, verb: create, resource: pods}, then: 1s}
  - delete: jobs/default/once
  - name: again
    apply: manifests/job.yaml
faults:
  - hold: {program: jobs, verb: create, resource: pods, nth: 1}
    until: {step: again, then: 1s}
expect:
  - {object: jobs/default/once, cel: "self.status.active == 1"}
