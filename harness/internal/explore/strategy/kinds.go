package strategy

import (
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
)

// Kinds are the keys of the faults to try. With none, all are tried but rotateCA.
type Kinds []string

// Tried lists those for which explore has plans. The comment on each is its entry in docs/reference/explore.md.
var Tried = []string{
	// Each namespace, role, binding and object that was read or mounted is missing for 1 s. An operator's inputs also come after its
	// work, each workload starts last, and late objects arrive in up to six orders.
	//
	// Inputs are also missing for 8 s and for good, and on the skipping clock for 10 minutes and an hour with `backOff: 5m`. Left out
	// are objects that only their creator read, and all but five objects of a list.
	"late",
	// Up to five parts of each object that a program read are missing for 1 s: its keys, its status or a `caBundle`.
	"incomplete",
	// Pods that somebody looks at stay unready for 1 s, and for 8 s or on the skipping clock for 2 minutes.
	"unready",
	// Each aggregated API and CRD is away, for the same lengths as a late input. So is an unrelated API, for 1 s.
	"unserved",
	// Each webhook that admits a program's write, or converts for it, is away for the same lengths, and hangs until its timeout.
	"webhookDown",
	// Each certificate that a program reads or mounts is replaced. A backend has to present it, and a `caBundle` to go on trusting
	// that.
	"rotate",
	// On the skipping clock, each operator that has a token file gets a new token before the steps.
	"rotateToken",
	// The cluster's CA changes before the steps. Nearly every client fails this, so it is tried only if `--faults` names it.
	"rotateCA",
	// Up to five writes of each kind get 409 or 500, and an operator's also 500 four times in a row, or for a status for 2 s from its first
	// change and from its last. A few of its gets, lists and watches get 500, or 429 with `Retry-After`. Events, Leases and reviews are left out.
	"reject",
	// The same writes succeed, and lose their replies.
	"lose",
	// Each watch falls behind for 2 s, from the start and for an operator before the second to fifth steps. A mount that changed lags by 30 s, or on the
	// skipping clock by 90 s. In a life, an operator's watches of pods and workloads also fall behind for 8 s from the first pod that it removes.
	"stale",
	// A gate is cut off for 1 s at each of up to 20 kinds of request.
	"outage",
	// On the skipping clock, each operator's connections go silent.
	"silent",
	// Each workload and leader is killed, and each program after each write. The API server restarts at each kind of request by a
	// gate, and once the operators are ready. In a life an operator also stays away until after the next step, from the step before or
	// from its first write. Each local operator also starts 4 s after the rest.
	"kill",
	// Each leader is paused until its Lease has run out.
	"pause",
	// The kubeconfig of a gate with `outcome: fails` is broken in each way.
	"kubeconfig",
	// Each Service that a pod connects to refuses that for 1 s, and for 8 s.
	"unreachable",
	// Each workload that looks up a Service gets SERVFAIL for 1 s, and no answer for 30 s.
	"dnsDown",
	// A deleted namespace, pod, claim or CRD stays for 8 s after a program has seen that.
	"lingers",
	// An operator that lists with `resourceVersion=0` restarts with the view from before its first write, or from around a patch or a
	// delete.
	"rewind",
	// An operator's first write of up to three kinds is held for 2 s. In a life, so for 1 s is the reply to a write of an object that then goes away.
	// In the life `share`, a write is held until the other controller has written.
	"hold",
	// A Deployment's old pod runs for 16 s beside the new one.
	"evict",
}

// Check refuses a key for which explore has no plans.
func (k Kinds) Check() error {
	for _, kind := range k {
		switch {
		case slices.Contains(Tried, kind):
		case kind == "reorder":
			return input.Errorf("--faults: the orders are made of late objects, so they come with late")
		case faultkind.Of(kind).Name != "":
			return input.Errorf("--faults: explore has no plans with %s; write that fault in a scenario, or choose from %s", kind, strings.Join(Tried, ", "))
		default:
			return input.Errorf("--faults: there is no fault %q%s", kind, input.Suggest(kind, Tried))
		}
	}
	return nil
}
