package report

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(the page): It has the waterfalls of up to 60 trials, starting with one for each kind of failure. `tardy report TRIAL_DIR`
// draws that of any other.

// LIMIT(merged shards): Tardy learns of an absent shard from the other shards of its run, so it cannot notice a run of which none
// is left.
