package provider

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(e2e-framework): An object is late, and a CRD unserved, from the start of the trial. Put the object in the setup, because a
// test's own create of it would be held. Each fault happens once, and a step fails after waiting 2 minutes. A `knownFailure` is
// not checked against a run without faults, since your tests cannot be run twice.
