# The label shows that the config was used. The rest is for slow machines, and needs Kubernetes 1.31 or later:
# - Some versions of kubeadm heed a longer wait for the control plane only in v1beta4, which kind writes from 1.36 on.
# - The files in patches/ take off the control plane's probes, which add load, and kill a server that is only slow.
# - Nothing in the suite looks up a name, so CoreDNS is left out.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - labels: {from: config}
    extraMounts: [{hostPath: e2e/kind/testdata/patches, containerPath: /patches, readOnly: true}]
kubeadmConfigPatchesJSON6902:
  - group: kubeadm.k8s.io
    version: v1beta3
    kind: InitConfiguration
    patch: |
      - {op: replace, path: /apiVersion, value: kubeadm.k8s.io/v1beta4}
      - {op: add, path: /timeouts, value: {controlPlaneComponentHealthCheck: 20m, kubernetesAPICall: 5m}}
      - {op: add, path: /args, value: [{name: node-ip}, {name: provider-id}, {name: node-labels}]}
      - {op: move, from: /nodeRegistration/kubeletExtraArgs/node-ip, path: /args/0/value}
      - {op: move, from: /nodeRegistration/kubeletExtraArgs/provider-id, path: /args/1/value}
      - {op: move, from: /nodeRegistration/kubeletExtraArgs/node-labels, path: /args/2/value}
      - {op: move, from: /args, path: /nodeRegistration/kubeletExtraArgs}
      - {op: add, path: /patches, value: {directory: /patches}}
      - {op: add, path: /skipPhases/-, value: addon/coredns}
