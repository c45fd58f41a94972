package program

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(a program's output): The first 8 MiB are kept whole. After that Tardy keeps the first panic, up to 4 MiB of lines around
// possible problems, and the last 200 lines of each run.
