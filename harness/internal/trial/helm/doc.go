package helm

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(waits): Helm waits for a hook or a workload only if its image is mapped, and for at most `readyWithin` or the step's
// `timeout`. `wait` also covers custom resources, unless `helm` is 3 or no image is mapped.

// LIMIT(order): A chart's CRDs and namespaces are applied before Helm runs, so programs see them early. A new webhook or policy is
// always in effect for the next kind that Helm creates.

// LIMIT(faults): Helm goes on past an object that is `late` or `incomplete`, and `lookup` finds it as it is written. No fault
// holds or rejects Helm's own requests, and they are not in the trace. To test Helm itself, run it as a gate.

// LIMIT(rendering): A chart is rendered again only for a clean run, or if the cluster gives it other answers, so its random values
// may be the same in many trials. In `tardy validate`, `lookup` finds only single objects from earlier in the setup. A
// kustomization with `helmCharts` needs `helm` on `PATH`.

// LIMIT(the release): It is stored without the chart's templates and default values. A gate can run `helm upgrade` or `helm
// uninstall` on it, but not `helm rollback` or `--reuse-values`.

// LIMIT(certificates): Only a chart's own components issue its certificates, since that wait is one of the races. But if the setup
// has cert-manager's `Certificate` objects and not its CRDs, Tardy issues and renews their Secrets, and follows
// `cert-manager.io/inject-ca-from`. A step's chart cannot bring a new `Certificate`.
