package kind

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(kind: config): Tardy publishes etcd's port on loopback, stores objects as JSON, turns priority and fairness off, and
// routes webhooks by their endpoints. A saved plan does not hold `--kind-image`, so give it to `tardy replay` again.

// LIMIT(kind: network): `images`, `serves`, `workload`, `webhookDown` and `unserved` for an aggregated API need this machine to be on the
// kind network, as with rootful Docker on Linux. Elsewhere `tardy run` refuses them once the cluster has started, and explore
// leaves those plans out.

// LIMIT(kind: pods): With `images` or a `workload`, a webhook that programs can see changes each new pod that is not the cluster's own. It sets
// `KUBERNETES_SERVICE_HOST` and `KUBERNETES_SERVICE_PORT`, the pull policy `Never` for a mapped image, and a local build's command. It may add a
// scheduling gate, which needs Kubernetes 1.27, and for `unready` a readiness gate. A client that asks for `kubernetes.default.svc` is not seen.

// LIMIT(kind: local builds): The image has only the executable, its shared libraries, the files among its leading arguments and `/tmp`. So
// `host`, a script, and a command, probe or hook that needs one of this machine's tools are refused.

// LIMIT(kind: waits): The time in which a kubelet starts a pod does not count against a limit, and its back-off is added even to
// a scenario's own `recoverWithin`. A container's first request is held until its pod's status shows that it runs.

// LIMIT(kind: connections): An `outage` resets a pod's connections, and does not refuse them. `ready-too-soon` sees only the API server's
// calls of webhooks, and not one pod's calls of another.

// LIMIT(kind: between trials): etcd is restored, and the pods that are gone are killed. If anything is left then, the run stops
// with exit 4. After a trial with a LimitRange or a quota this takes 30 s.

// LIMIT(kind: slow machines): The time scale also lengthens kubeadm's 4 minutes for the control plane. For a kubeadm that ignores
// this, such as 1.33.4, take the patch in [this kind config](../../e2e/kind/testdata/kind.yaml).

// LIMIT(both: controllers): Every controller runs, and none passes through the proxy. A late object that one would create is kept
// away by a webhook configuration that programs can see.
