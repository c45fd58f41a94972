// Package strategy chooses, from what was learned, the plans that explore tries.
package strategy

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Wave orders the plans: those likeliest to find something come first.
type Wave int

const (
	waveWhole Wave = iota
	waveNamed
	waveListed
	waveWrites
	waveLasting
	waveRare
	waveLong
	waveMinutes
)

// Length tells apart the plans that have the same fault for different times. It is 0 for a fault that has only one.
type Length int

// The lengths. Minutes and AnHour are tried only on the skipping clock.
const (
	Brief Length = iota + 1
	AWhile
	ForGood
	Minutes
	AnHour
)

// Candidate is a plan to try, as its difference from the scenario.
type Candidate struct {
	// Kind is its line in the coverage.
	Kind string
	// Life is the label of its life, or "" for the install.
	Life   string
	Wave   Wave
	Faults []scenario.Fault
	Length Length
	// InSample says that its fault is in what the steps apply, or in what the programs make of that.
	InSample bool
	// Users holds the programs that use the object which its fault is in.
	Users []string
	// SameAs describes another candidate under which the programs are sure to fare alike.
	SameAs string
	// Expect holds more expectations.
	Expect []scenario.Expectation
	// DefaultRecovery drops the scenario's recoverWithin, which was not written with such a fault in mind.
	DefaultRecovery bool
	// ReadyWithin and StepLimit, unless 0, shorten the waits for what a lasting fault keeps from ever happening.
	ReadyWithin, StepLimit time.Duration
	// Stretch is added to the limits that the fault would outlast.
	Stretch time.Duration
	// BackOff, unless 0, is how slow the kubelet may be to restart a container.
	BackOff time.Duration
	// NeededByChecks says that not even the despiteFaults checks can hold without what is absent.
	NeededByChecks bool
	// EndsOtherwise says that the objects rightly end up unlike a clean run's, as when a certificate is issued again.
	EndsOtherwise bool
	// Idle says that its fault is in a CRD of which there is no object.
	Idle bool
	// MustFail names a gate whose outcome is fails.
	MustFail string
	// Parts names the candidates with one fault that a pair or an order is made of.
	Parts []string
	// Ambiguous says that another candidate's faults differ from these only by an API group.
	Ambiguous bool
	// Suggested says that a clue in the user's log points to it, so it goes before all others, and runs alone.
	Suggested bool
	// brief caches the description without API groups, which takes a regular expression.
	brief string
}

// String describes its faults, and is different for each candidate of an exploration.
func (c Candidate) String() string {
	if c.Ambiguous {
		return c.inLife(describeInFull(c.Faults))
	}
	if c.brief != "" {
		return c.inLife(c.brief)
	}
	return c.inLife(Describe(c.Faults))
}

func (c Candidate) inLife(faults string) string { return strings.TrimPrefix(c.Life+": "+faults, ": ") }

// Shard returns which of that many shards, counting from 1, runs the candidate. It depends on nothing that was measured,
// nor on the other candidates, so shards agree although each learns by itself. The lengths of a fault stay together,
// since one can stand for another.
func (c Candidate) Shard(shards int64) int64 {
	name := describeInFull(c.Faults)
	if c.Length != 0 {
		name = c.Faults[0].String()
	}
	digest := sha256.Sum256([]byte(c.inLife(name)))
	return int64(binary.BigEndian.Uint32(digest[:]))%shards + 1
}

// Plan returns the base with the candidate's faults in place of its own.
func (c Candidate) Plan(base *plan.Plan) *plan.Plan {
	return base.Derive(func(p *plan.Plan) {
		p.WithoutFaults()
		p.Faults = c.Faults
		if p.Judges == nil {
			p.Judges = map[string]bool{}
		}
		for _, judge := range []string{plan.SameEnd, plan.NoHarm} {
			_, decided := p.Judges[judge]
			if !decided || c.EndsOtherwise {
				p.Judges[judge] = !c.EndsOtherwise
			}
		}
		if c.DefaultRecovery {
			p.RecoverWithin = 0
		}
		p.BackOff = cmp.Or(p.BackOff, c.BackOff)
		c.adjustSteps(p)
		c.adjustChecks(p)
		c.stretchLimits(p)
	})
}

func (c Candidate) adjustSteps(p *plan.Plan) {
	if c.ReadyWithin > 0 && len(p.Images) > 0 {
		p.ReadyWithin = c.ReadyWithin
	}
	for i, operator := range p.Operators {
		if c.ReadyWithin > 0 && operator.Ready != nil {
			p.Operators[i].ReadyWithin = c.ReadyWithin
		}
	}
	for i, step := range p.Steps {
		// An outcome is a promise about the scenario's own faults.
		p.Steps[i].Outcome = ""
		if step.Name == c.MustFail {
			p.Steps[i].Outcome = scenario.Fails
		}
		if c.StepLimit > 0 && !step.IsGate() {
			p.Steps[i].Timeout = min(step.Timeout, c.StepLimit)
		}
	}
}

func (c Candidate) stretchLimits(p *plan.Plan) {
	if c.Stretch == 0 {
		return
	}
	p.Timeout = max(p.Timeout, 2*c.Stretch)
	if p.ReadyWithin > 0 {
		p.ReadyWithin += c.Stretch
	}
	for i, operator := range p.Operators {
		if operator.Ready != nil {
			p.Operators[i].ReadyWithin = cmp.Or(operator.ReadyWithin, plan.StepTimeout) + c.Stretch
		}
	}
	for i := range p.Steps {
		p.Steps[i].Timeout += c.Stretch
	}
}

func (c Candidate) adjustChecks(p *plan.Plan) {
	for i := range p.Expect {
		p.Expect[i].DespiteFaults = p.Expect[i].DespiteFaults && !c.NeededByChecks
	}
	for _, expectation := range c.Expect {
		if !slices.Contains(p.Expect, expectation) {
			p.Expect = append(p.Expect, expectation)
		}
	}
}

func markAmbiguous(candidates []Candidate) {
	counts := map[string]int{}
	for i, c := range candidates {
		candidates[i].brief = Describe(c.Faults)
		counts[candidates[i].brief]++
	}
	for i, c := range candidates {
		candidates[i].Ambiguous = counts[c.brief] > 1
	}
}
