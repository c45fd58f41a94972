package spec

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(`spec.Operator`, `spec.Gate`): `kill` ends the function's context, so it may clean up in a way that a killed process could
// not. `pause` is refused. `tardy replay` cannot call the function, so run the test again with its seed.

// LIMIT(clusters): Each test process keeps one cluster for all its trials. `ginkgo -p` works, but scenarios on kind or an existing
// cluster are `Serial`.
