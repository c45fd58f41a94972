package existing

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(existing: access): The context has to be a cluster admin's. The server must accept service account tokens, and its URL can
// have no path. No operator can have `serves`.

// LIMIT(existing: cleaning up): Tardy removes finalizers other than Kubernetes' own from the trial's objects after 10 s. It never
// removes a name that somebody else had first. After SIGKILL the trial's objects stay.

// LIMIT(existing: order): If a watch lags by more than 250 ms, `always` and `guards` may see changes in another order than the
// true one.
