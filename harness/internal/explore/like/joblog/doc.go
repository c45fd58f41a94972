package joblog

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(a log for `--like`): It may be 1 GiB as given and 2 GiB unpacked, in archives 4 deep. Tardy reads zip, tar and gzip, and
// not xz, bzip2, zstd or UTF-16 without a byte-order mark. It keeps the last 4 MiB of different complaints with a clue, and as
// much of the others. An error that is broken over lines is read line by line, and a failure of which no program prints anything
// cannot match.
