package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/scenario"
)

func TestAFaultThatCouldNotWorkIsRefusedWithItsLine(t *testing.T) {
	const head = "apiVersion: tardy/v1\nkind: Scenario\nname: s\nimages: {x: host}\noperators: [{name: op, run: x}]\nfaults:\n  - "
	for fault, want := range map[string]string{
		"{rewind: op, to: {after: 1s}}":                 "",
		"{rewind: op}":                                  "rewind needs to",
		"{rewind: op, to: {step: absent}}":              "absent",
		"{rewind: op, to: never}":                       "only a fault's until can be never",
		"{rewind: op, to: {ended: a}, name: a}":         "waits for its own end",
		"{rewind: controller-manager, to: {after: 1s}}": "only the programs under test",
		"{kill: op, to: {after: 1s}}":                   "rewind",
		"{dnsDown: web, hangs: true}":                   "",
		"{dnsDown: op}":                                 "this acts on pods",
		"{evict: web, replica: 1}":                      "",
		"{evict: op}":                                   "this acts on pods",
		"{kill: web, replica: leader}":                  "",
		"{kill: op, replica: leader}":                   "this acts on pods",
		"{kill: web, replica: last}":                    "want leader, or a number",
		"{stale: {mount: cm/demo/a}}":                   "",
		"{stale: {mount: pods/demo/a}}":                 "want secrets/NAMESPACE/NAME",
		"{stale: {mount: cm/demo/a, resource: cm}}":     "in place of resource",
		"{expire: {mount: cm/demo/a}}":                  "only stale takes a mount",
		"{unreachable: demo/web}":                       "",
		"{unreachable: web}":                            "want namespace/name",
		"{unreachable: demo/web, hangs: true}":          "webhookDown or dnsDown",
		"{lingers: demo}":                               "want resource/namespace/name",
	} {
		file := filepath.Join(t.TempDir(), "s.yaml")
		err := os.WriteFile(file, []byte(head+fault), 0o644)
		if err != nil {
			t.Fatal(err)
		}
		_, err = scenario.Load(file, nil)
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "s.yaml:7")) {
			t.Errorf("%s gives %v; want %q", fault, err, want)
		}
	}
}
