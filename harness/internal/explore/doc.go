package explore

// These notes are the entries for this package in docs/reference/explore.md. Run make schema after changing one.

// EXPLORE(control): A run without faults has to pass. If that only ends otherwise than the earlier ones, the difference is left
// out from then on. A `ready-too-soon` that needs no fault is reported without one.

// EXPLORE(confirm): The failure has to come back within five runs. Otherwise it is listed as not settled.

// EXPLORE(shrink): Faults, and then steps, are removed for as long as the same findings show. A wait is removed if the program can
// be held while the fault ends, and otherwise becomes twice the shortest that failed. `tardy shrink` does the same, and exits 3 if
// the findings do not come back.

// EXPLORE(repeat): Ten runs give its rate. If it does not show in all, its scenario gets the `seeds` that it needs, and up to 20
// runs without faults have to pass.

// EXPLORE(follow): On the skipping clock it is followed for an hour, and a recovery within 5 minutes makes it a warning unless the
// scenario sets `recoverWithin`. A short one is also run on the real clock, and is not reported if it never shows there.

// EXPLORE(pool): Up to 12 faults of one kind that hit operators share a trial. If anything is amiss the pool is split, so only a
// plan alone gives a finding. Otherwise a fault counts as screened if it fired, no other hit that program before it had got over
// this one, and no restart followed. The rest go into another pool, and after three into a trial alone.

// EXPLORE(left out): A binding stands for its role. A fault's longer lengths are left out if it failed or never fired, or if the
// programs met it as they did an earlier one that passed. Those of minutes are if the program exits, and the hour if its
// retries are steady. A `change` with the same writes as an earlier one is too. All get their trial once everything is covered.

// EXPLORE(`--known`): A known finding is neither confirmed nor shrunk. An id covers a finding only under the same family of fault
// in the same dependency, or in one of its scenario's `alsoKnownUnder`. A judge's name covers its findings under that scenario's
// faults.

// EXPLORE(`--resume`): Explore learns afresh, and counts the plans that were settled as they came out, if the inputs are the same.
// Otherwise every plan is due again: one for each earlier finding first, then those that never ran, and then the oldest.
//
// The inputs are the scenario, its manifests other than Secrets' values, the files that it names, pulled images' digests, the
// values of `--set` and `--pass-env` other than credentials, the repository's commit and changes, Tardy's version, and every
// executable among the repository's first 200,000 files, even if git ignores it.

// EXPLORE(`--shard`): A shard tries about one Nth of the plans with one fault, chosen by a hash of the fault, and the pairs among
// those.

// EXPLORE(one test): A Go test function is one test with all its subtests, and so is a Ginkgo `Ordered` container. A test has to pass
// when it is run alone. Each plan has one fault, of at most 8 s, so a test that waits longer than that for a slow step is not flaky here.

// EXPLORE(tests that are alike): Two tests in which the same kinds of request are sent are taken for alike, and only the first gets plans, even if
// they wait for different fields. Select the second by the command's own flags.

// EXPLORE(whose flake): Only explore says whose flake it is, and once for each test and family of fault. It says that it cannot tell if the
// cluster was in order by the time that the test gave up, or differs only in labels, annotations or counts in a status.
