package result

// These notes are the entries for this package in docs/reference/results.md. Run make schema after changing one.

// FILE(`result.json`, `report.html`, `junit.xml`): The last run. In JUnit a known failure is skipped, and an inconclusive trial
// and a missing shard are errors. A case is named by its scenario, seed, cluster, version and variables.

// FILE(`NAME-seedN/`): A trial. One that is run again gets a new folder, which ends in `.2`.

// FILE(`NAME-seedN/plan.yaml`): The trial's plan, which is itself a scenario. Its paths count from the repository's root, so it
// runs from any checkout. Outside a repository or a Go module they count from the current folder.

// FILE(`NAME-seedN/trace.jsonl`): The trial's [events](trace.md).

// FILE(`NAME-seedN/verdict.json`): `result.json` for this trial alone, which survives a run that is killed.

// FILE(`NAME-seedN/PROGRAM.log`): A program's output, written as it comes. That of `NAME/CONTAINER` is in `NAME_CONTAINER.log`.

// FILE(`NAME-seedN/nodes/`): On kind, the nodes' logs, for a trial that did not pass.

// FILE(`scenarios/`): What explore and shrink wrote, to check in.

// FILE(`plans/`, `pools/`): Explore's trials of one plan, and of many at once.

// FILE(`clean/`, `confirm/`, `shrink/`, `repeat/`, `blame/`): The further trials of explore and shrink, most of which have no `verdict.json`.

// FILE(`explored-ID.json`): A copy of explore's `result.json`, from which `tardy report` draws it again.

// FILE(`resume/`): What `tardy explore --resume` goes on from. Its files have a format number too.
