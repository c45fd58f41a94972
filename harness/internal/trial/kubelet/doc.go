package kubelet

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(the node): There is one node, `tardy`, with no scheduling, resource limit, device, host path, host port, sysctl or
// privilege. A resource that a program adds to its capacity does not become allocatable.

// LIMIT(usage): Of the kubelet's metrics there is only `/metrics/resource`, by which each running container always uses 1m of CPU
// and 16 MiB. The cluster's CA has signed the kubelet's certificate.

// LIMIT(lifecycle): Ephemeral containers and restart rules for single containers are left out. A sidecar's `preStop` runs only
// when its turn to stop has come. A pod that is being deleted is no longer probed.

// LIMIT(processes): Process 1 is Tardy's, as under `docker run --init`, so a program with no handler for its stop signal ends at
// once.

// LIMIT(environment): `fileKeyRef` is left out. Of containers that run side by side, only the first has 443 as
// `KUBERNETES_SERVICE_PORT`, since the port tells them apart. A limit that is not set reads as the machine's cores, or 8 GiB.

// LIMIT(volumes): Updates arrive at once. A claim is bound and expanded at once, and is a folder that lasts for the trial. Other than Secret,
// ConfigMap, projected and downward API volumes, any volume is an empty folder. `clusterTrustBundle` and `podCertificate` give no
// files. An image's writable layer is in memory, or before Linux 6.6 on disk.

// LIMIT(identity): A token lasts a day. The container's user owns every file, and cannot become another user. `fsGroup` and
// `supplementalGroups` apply only if root runs Tardy. A request counts as that of the pod whose token it has, or else of the pod
// whose address it comes from.

// LIMIT(probes): Startup and readiness probes are tried as early as a kubelet may, and at first more often than their period. A
// liveness probe is also tried ahead of its time until it has passed, and those failures do not count. A probe's `host` is
// ignored.

// LIMIT(restarts): The pause doubles up to `backOff`. It is a stock kubelet's with `backOff: 5m`, and by default in a Job.

// LIMIT(Events): Only Warning Events are written, each once.

// LIMIT(network): A Service needs a selector, and carries only TCP over IPv4. DNS has only A and CNAME records. Nothing outside
// the cluster can be reached.

// LIMIT(kubectl): `logs`, also with `--previous`, has the last MiB. `exec` needs a mapped image, and with a local build it finds
// this machine's tools, which the real image may lack. `attach` gives standard error on standard output unless the container has
// `stdin`. `port-forward` reaches 127.0.0.1 and not ::1. There is no `kubectl debug`.
