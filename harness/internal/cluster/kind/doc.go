package kind

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(kind: config): Tardy publishes etcd's port on loopback, stores objects as JSON, turns priority and fairness off, and
// routes webhooks by their endpoints. A saved plan does not hold `--kind-image`, so give it to `tardy replay` again.

// LIMIT(kind: network): `serves`, `workload`, `webhookDown` and `unserved` for an aggregated API need this machine to be on the
// kind network, as with rootful Docker on Linux. Elsewhere `tardy run` refuses them once the cluster has started, and explore
// leaves those plans out.

// LIMIT(kind: pods): Archives and pulls are loaded into the nodes, and local builds and `host` are refused. So is an archive for a
// container that the kubelet would pull anyway, so use a tag and `imagePullPolicy: IfNotPresent`. Only an operator's `workload` is
// a program of the trial. Allow in `recoverWithin` for the real kubelet's delays. An `outage` resets a pod's connections, and does
// not refuse them.

// LIMIT(kind: between trials): etcd is restored, and the pods that are gone are killed. If anything is left then, the run stops
// with exit 4. After a trial with a LimitRange or a quota this takes 30 s.

// LIMIT(kind: slow machines): The time scale also lengthens kubeadm's 4 minutes for the control plane. For a kubeadm that ignores
// this, such as 1.33.4, take the patch in [this kind config](../../e2e/kind/testdata/kind.yaml).

// LIMIT(both: controllers): Every controller runs, and none passes through the proxy. A late object that one would create is kept
// away by a webhook configuration that programs can see.
