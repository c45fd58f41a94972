package preflight_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
)

func TestKindRefusesWhatItsNodesCannotDoWithAPod(t *testing.T) {
	const body = `cluster: {type: kind}
images: {'*app': %s}
faults: [%s]
setup:
  - {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: c, image: %s}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}}}
  - {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.web.example.com}, spec: {group: web.example.com, version: v1, service: {namespace: default, name: web}}}`
	const build = "/bin/sleep"
	if runtime.GOOS != "linux" {
		t.Skip("it takes a tool of this machine for a build for Linux")
	}
	files := map[string]string{"app.tar": "", "cmd/a/main.go": "package main"}
	for _, c := range []struct{ mapped, container, fault, want string }{
		{"app.tar", "'app:1@sha256:" + strings.Repeat("a", 64) + "', imagePullPolicy: Always, command: [sh]", "", ""},
		{build, "app, command: [/manager], livenessProbe: {exec: {command: [/manager, check]}}", "", ""},
		{build, "app, command: [sh, -c, /manager]", "", "it runs sh, and a real node lacks this machine's tools"},
		{build, "app, lifecycle: {preStop: {exec: {command: [cat]}}}", "", "it runs cat"},
		{"host", "app, command: [sh]", "", "lacks this machine's tools"},
		{"[sh, -c, 'true']", "app", "", "lacks this machine's tools"},
		{"[" + build + ", ./app.tar]", "app", "", ""},
		{"[" + build + ", .]", "app", "", "its argument . is a folder"},
		{"'go:./cmd/a'", "app", "", ""},
		{"'go:./cmd'", "app, command: [a]", "", "has only one command"},
		{"/usr/bin/ldd", "app", "", "is no executable for Linux"},
		{build, "app", "{kill: web}", ""},
		{build, "app", "{kill: web, until: {after: 1s}}", "leave out until"},
		{build, "app", "{rotateToken: web}", "when a pod gets a new token"},
		{build, "app", "{evict: web}", "its kubelets are real"},
		{build, "app", "{unready: pods/default/web}", ""},
		{build, "app", "{unready: pods/default/web, at: unscheduled}", ""},
		{build, "app", "{unready: pods/default/web, at: pulling}", "its kubelets are real"},
		{build, "app", "{unserved: other.example.com/v1}", ""},
		{build, "app", "{unserved: web.example.com/v1}", "calls the pods behind services/default/web directly; use unready"},
	} {
		_, err := preflight.Prepare(plantest.Draw(t, fmt.Sprintf(body, c.mapped, c.fault, c.container), files))
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s as %s with %q gives %v; want %q", c.container, c.mapped, c.fault, err, c.want)
		}
	}
}
