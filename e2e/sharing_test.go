package e2e_test

// addsFinalizer has an operator whose command adds a finalizer to a ConfigMap. Its write is held while another controller adds one.
// It first patches a status, which has to get through for it to be ready.
func addsFinalizer(command string) string {
	return operator("kubectl patch ns default --subresource status -p {}; echo up; "+command+"; sleep 600", "ready: {log: ^up}") + `
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {k: v}}]
clock: skip
restAfter: 2s
judges: {same-end: true}
steps:
  - {name: installed, wait: {rest: true}}
  - {name: share, patch: {object: cm/default/c, manager: other, merge: {metadata: {finalizers: [example.com/other]}}}}
faults: [{hold: {program: op, verb: patch, subresource: none}, until: {step: share}}]
expect: [{object: cm/default/c, cel: "self.data.k == 'v' && 'example.com/own' in self.metadata.finalizers"}]
`
}

var _ = describeVerdicts("another controller's finalizer",
	verdictCase{"is lost to a merge patch that was on its way",
		addsFinalizer(`kubectl patch cm c --type merge -p '{"metadata": {"finalizers": ["example.com/own"]}}'`),
		"fail differs", `metadata.finalizers\[example.com/other\] is not set`},
	verdictCase{"stays if the patch only adds to the list",
		addsFinalizer(`kubectl patch cm c --type strategic -p '{"metadata": {"finalizers": ["example.com/own"]}}'`), "pass", "recovered once it ended"},
	verdictCase{"does not make an object that is not there",
		"clock: skip\nsteps: [{patch: {object: cm/default/c, manager: other, merge: {metadata: {generation: 1}}}, timeout: 1s}]", "fail step-fails", `"c" not found`},
)
