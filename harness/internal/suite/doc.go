package suite

// These notes are the entries for this package in docs/reference/commands.md. Run make schema after changing one.

// ENV(`TARDY_CLUSTER`, `TARDY_KUBERNETES`, `TARDY_KIND_IMAGE`, `TARDY_CONTEXT`, `TARDY_TIME_SCALE`, `TARDY_OUT`): In Go test
// suites, these stand for the flags of those names.

// ENV(`TARDY_SEED`): The seed of a plain Go test or an e2e-framework suite. Under Ginkgo the seed follows `ginkgo --seed`.
