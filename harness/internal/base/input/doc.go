package input

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(input): A file is YAML or JSON, in UTF-8 or UTF-16, of up to 32 MiB. So is a whole kustomization, and all that a chart
// renders, in at most 512 MiB of memory and 2 minutes. A scenario may nest 200 levels deep, and its aliases may expand to 200,000
// values. A script with Windows line endings is refused.
