package mention

// These notes are the entries for this package in docs/reference/judges.md. Run make schema after changing one.

// EXPLAINS(format): Plain text, klog, logfmt and JSON are read. Items under a heading such as `missing:` inherit it. Stack frames,
// and what a shell prints under `set -x`, say nothing.

// EXPLAINS(an object): It is named by its name as a whole word, unless a kind or a namespace beside it is another's, or by its
// URL. If a list lacked it, its kind will do. A namespace is also named by a missed object in it, a pod by its owner, and a Role
// by the permission in a 403.

// EXPLAINS(an API): A CRD is named by its name, kind, plural, short name or group, an aggregated API by its group or a resource in
// it, and a webhook by its name or its Service.

// EXPLAINS(a failed request): It is named by its object or the server's message, and an outage by clients' usual words, such as
// `connection refused`, `x509` and `Unauthorized`.

// EXPLAINS(something is wrong): The sentence has a word such as "not", "missing", "failed" or "waiting", an HTTP error status, or
// the level of a warning or an error. So `still waiting for cm/ca` passes, and `fetching configmap ca` and `timed out waiting for
// the condition` do not.

// EXPLAINS(limits): The rule knows only English, and no grammar. It finds the name `web` in `cannot start the web server`. It
// misses a paraphrase, and a name in one sentence with the complaint in another. Give the fault `mentions` for those.
