package strategy

import (
	"cmp"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/scenario"
)

const rotated = "rotated certificate"

// rotations are of the certificates that Tardy issues, or that an operator mounts.
func rotations(c chooser) []Candidate {
	var all []Candidate
	for _, secret := range c.Certificates {
		// Servers commonly look at their files every 10 s, which the default allows for.
		candidate := Candidate{Kind: rotated, Wave: waveListed, Faults: []scenario.Fault{{Rotate: secret}}, DefaultRecovery: true}
		for _, operator := range c.plan.Operators {
			for _, serve := range operator.Serves {
				if object.Secrets.In(serve.Secret) == object.Secrets.In(secret) {
					candidate.Expect = append(candidate.Expect, scenario.Expectation{Check: scenario.Check{TLS: serve.Service, Secret: serve.Secret}})
				}
			}
		}
		for _, check := range c.Presented {
			if check.Secret == secret {
				candidate.Expect = append(candidate.Expect, scenario.Expectation{Check: check})
			}
		}
		all = append(all, candidate)
	}
	return all
}

// readCertificates rotates the others. One behind a caBundle that no operator keeps is left out, since whoever rotated
// it would have to update that too.
func readCertificates(c chooser) []Candidate {
	var all []Candidate
	for _, read := range c.ReadCertificates {
		f := scenario.Fault{Rotate: read.Secret.Namespace + "/" + read.Secret.Name}
		candidate := Candidate{Kind: rotated, Wave: waveListed, DefaultRecovery: true, EndsOtherwise: true}
		if read.ComesLater {
			f.From = &scenario.Trigger{Check: scenario.Check{Object: read.Secret.Spelled()}}
			candidate.Wave = waveRare
		}
		candidate.Faults = []scenario.Fault{f}
		isKept := true
		for _, trust := range c.Trusts {
			if slices.Contains(trust.Secrets, read.Secret) {
				isKept = isKept && trust.IsKept
				candidate.Expect = append(candidate.Expect, trusts(trust))
			}
		}
		if isKept {
			all = append(all, candidate)
		}
	}
	return all
}

func trusts(trust learn.Trust) scenario.Expectation {
	return scenario.Expectation{Check: scenario.Check{Trusts: trust.ID.Name}}
}

// incompleteObjects leave a key, a status or a caBundle out for a moment.
func incompleteObjects(c chooser) []Candidate {
	var all []Candidate
	for _, omission := range c.Omissions {
		f := scenario.Fault{Incomplete: omission.ID.Spelled()}
		for _, field := range omission.Fields {
			f.Fields = append(f.Fields, string(field))
		}
		candidate := c.ending("incomplete object", waveListed, f, brief)
		candidate.Faults[0].Until = cmp.Or(c.afterWork(omission.ID), candidate.Faults[0].Until)
		if omission.IsBundle() {
			candidate.Kind = "late caBundle"
		}
		for _, trust := range c.Trusts {
			if trust.ID == omission.ID {
				candidate.Expect = append(candidate.Expect, trusts(trust))
			}
		}
		all = append(all, candidate)
	}
	return all
}

// newTokens are for the operators that have a token file, as they would in a pod.
func newTokens(c chooser) []Candidate {
	var all []Candidate
	for _, name := range c.Callers {
		hasKubeconfig := slices.ContainsFunc(c.plan.Operators, func(o scenario.Operator) bool { return o.Name == name && !o.InCluster })
		if c.affordable >= faultkind.Overlap && !hasKubeconfig {
			f := scenario.Fault{RotateToken: name, BeforeSteps: true}
			all = append(all, Candidate{Kind: "new token", Wave: waveLong, Faults: []scenario.Fault{f}, DefaultRecovery: true})
		}
	}
	return all
}

// newCA is only for those who ask for it, since nearly every client fails it.
func newCA(c chooser) []Candidate {
	if len(c.Callers) == 0 || !slices.Contains(c.kinds, "rotateCA") {
		return nil
	}
	f := scenario.Fault{RotateCA: "cluster", BeforeSteps: true}
	return []Candidate{{Kind: "new cluster CA", Wave: waveLong, Faults: []scenario.Fault{f}, DefaultRecovery: true, Stretch: 2 * faultkind.Overlap}}
}
