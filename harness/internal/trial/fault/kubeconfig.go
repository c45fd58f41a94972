package fault

import (
	"context"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// kubeconfigWords are, for each breakage, how the timeline puts it and what a client can know of it.
var kubeconfigWords = map[string]struct {
	state   string
	phrases []string
}{
	"missing":      {"is missing", []string{".kube/config", "no configuration"}},
	"malformed-ca": {"has malformed CA data", []string{"root certificates", "certificate authority", "certificate-authority-data", "ca", "pem"}},
	"wrong-ca":     {"trusts the wrong CA", []string{"certificate", "x509", "certificate_verify_failed"}},
	"unauthorized": {"has a token that the server refuses", []string{"unauthorized", "credentials", "logged in", "401"}},
}

// kubeconfig breaks a program's kubeconfig. It fires when the program runs with it.
type kubeconfig struct{ *fault }

func newKubeconfig(f *fault) (effect, error) {
	f.subjects = []mention.Subject{{Label: "its kubeconfig", Phrases: append([]string{"kubeconfig"}, kubeconfigWords[f.spec.Kubeconfig.Broken].phrases...)}}
	return kubeconfig{f}, nil
}

func (k kubeconfig) begin(context.Context) (string, error) {
	how := k.spec.Kubeconfig.Broken
	k.announce("the kubeconfig of " + k.named + " " + kubeconfigWords[how].state)
	return "", k.Programs.Get(k.named).BreakKubeconfig(&program.Breakage{How: how, Handed: func() { k.fired(k.named) }})
}

func (k kubeconfig) end(context.Context) (string, error) {
	return "the kubeconfig of " + k.named + " is mended", k.Programs.Get(k.named).BreakKubeconfig(nil)
}
