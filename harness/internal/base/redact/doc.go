package redact

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(hidden): Every result has `[redacted]` in the place of tokens, Tardy's private keys, the values of Secrets and their
// parts, what `passEnv` passes, values of `--set` that are not harmless, and Tardy's variables whose names look like a
// credential's. They are found as they are, escaped for JSON or a URL, and in base64. A part stays readable if it is an ordinary
// word, a number or an address, unless its name looks like a credential's.

// LIMIT(not hidden): Tardy does not hide a value under 8 bytes, one in another encoding or inside longer base64, one that is part
// of an object's name or of its resource's, or consists of words like "not found", or one that you wrote into a command and that no Secret holds. Nor
// does it touch the folder that `--keep` saves, or node logs that a Go test exports.

// LIMIT(values of `--set`): A value is harmless if it is the default, a boolean, a number, a size, a version, a duration, one word
// of up to ten lower-case letters, a file's path or part of a name, unless a Secret holds it or the variable's name looks like a
// credential's. Any other is saved as `left-out-by-tardy`, and has to be given again to replay the plan.

// LIMIT(saved scenarios): An inline Secret becomes a reference to its file, such as `ca.yaml#late-ca/setup[2]`. A secret within
// another value becomes `left-out-by-tardy-1`, and `references` says where the real text is. A scenario built in Go has no such
// file, so running its plan gives a warning.
