package preflight_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
)

func TestWarnings(t *testing.T) {
	for step, want := range map[string]string{
		`run: "echo ${biuld}"`:                    "s.yaml:4: steps[0]: ${biuld} is not replaced, since no such variable is declared; did you mean ${build}?",
		`run: "echo ${prot:hook}"`:                "did you mean ${port:hook}?",
		`run: [echo, "--in=$(POD_NAMESPACE)"]`:    "$(POD_NAMESPACE) reaches the program as it is",
		`run: "built=1; echo ${built} ${HOME}"`:   "",
		`run: "echo ${builds}", env: {builds: x}`: "",
		`run: [sh, -c, "echo $(date)"]`:           "",
	} {
		got := strings.Join(preflight.Warnings(plantest.Draw(t, "steps: [{"+step+"}]", nil), []string{"build"}), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s gives %q; want %q", step, got, want)
		}
	}
}

func TestAScriptWithWindowsLineEndingsIsBadInput(t *testing.T) {
	files := map[string]string{"dos.sh": "#!/bin/sh\r\ntrue\r\n", "unix.sh": "#!/bin/sh\ntrue\n"}
	for command, refused := range map[string]bool{"./dos.sh": true, "[./dos.sh]": true, "[sh, dos.sh]": true, "./unix.sh": false} {
		_, err := preflight.Prepare(plantest.Draw(t, "steps: [{run: "+command+"}]", files))
		if refused != (input.IsError(err) && strings.Contains(err.Error(), "line endings")) {
			t.Errorf("%s gives %v", command, err)
		}
	}
}

func TestAClusterRefusesWhatItCannotDo(t *testing.T) {
	for _, body := range []string{"faults: [{unready: {objects: pods/default}, at: pulling}]\ncluster: {type: %s}", "cluster: {type: %s, slowPods: 30s}"} {
		for clusterType, refused := range map[string]bool{"embedded": false, "kind": true, "existing": true} {
			_, err := preflight.Prepare(plantest.Draw(t, "steps: [{run: 'true'}]\n"+fmt.Sprintf(body, clusterType), nil))
			if refused != (err != nil && strings.Contains(err.Error(), "kubelets are real")) {
				t.Errorf("%q on %s gives %v", body, clusterType, err)
			}
		}
	}
}

func TestWhatCouldNeverHappenIsRefused(t *testing.T) {
	const hook = "setup: [{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hooks}, " +
		"webhooks: [{name: a.example.com, clientConfig: {url: 'https://localhost'}}]}]\n"
	for body, want := range map[string]string{
		"faults: [{incomplete: cm/default/kube-root-ca.crt, fields: [/data]}]":         "use late",
		"faults: [{rotateCA: cluster}]\ncluster: {controllers: []}":                    "root-ca-cert-publisher",
		"faults: [{rotateCA: cluster}]\ncluster: {type: kind}":                         "not behind the proxy",
		"faults: [{kill: kube-apiserver}]\ncluster: {type: kind}":                      "child processes",
		"faults: [{incomplete: cm/default/a, fields: [/data]}]\ncluster: {type: kind}": "not behind the proxy",
		hook + "expect: [{trusts: hooks}]":                                             "called by URL",
		hook + "expect: [{trusts: hoks}]":                                              "did you mean",
		"expect: [{trusts: made-later}]":                                               "can reach no backend",
	} {
		_, err := preflight.Prepare(plantest.Draw(t, body+"\nsteps: [{run: 'true'}]", nil))
		if !input.IsError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %s", body, err, want)
		}
	}
}
