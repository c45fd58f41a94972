package plan

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/redact"
	"github.com/tardy/tardy/harness/scenario"
)

// Sightings holds the values of a scenario that one of its trials has found in a Secret. A later trial hides them too,
// although its fault may keep that Secret from ever being made.
type Sightings struct {
	// secrets holds the values that the redactor hides. held also has the ordinary words, which are only kept out of the plan.
	secrets, held sync.Map
}

// sighted notes a secret that the redactor has found in the scenario.
func (p *Plan) sighted(secret string) {
	if p.sightings != nil {
		p.sightings.secrets.Store(secret, true)
	}
}

// isHeld reports whether a Secret has had the value, in this trial or in an earlier one.
func (p *Plan) isHeld(value string) bool {
	if p.sightings == nil {
		return p.Secrets().Holds(value)
	}
	if p.secrets.Holds(value) {
		p.sightings.held.Store(value, true)
		if p.secrets.Redact(value) == redact.Mask {
			p.sighted(value)
		}
	}
	_, isHeld := p.sightings.held.Load(value)
	return isHeld
}

// LearnSecrets gives the plan a redactor of its own, which knows all that can be known before a trial starts.
// The objects and the images are those of its manifests.
func (p *Plan) LearnSecrets(objects []*object.Object, images []string, earlier *Sightings) {
	p.secrets = &redact.Secrets{}
	p.sightings = earlier
	p.names = slices.Clone(images)
	for _, o := range objects {
		p.names = append(p.names, o.GetName())
		p.secrets.Exempt(o.GetName())
		if o.GetKind() == object.Secrets.Kind {
			p.secrets.Add(object.SecretValues(o)...)
		}
	}
	p.secrets.Exempt(StandIn)
	for _, f := range p.Faults {
		p.secrets.Exempt(f.String(), f.Mentions)
	}
	for _, h := range p.holders() {
		for _, secret := range h.secrets {
			p.secrets.Add(object.SecretValues(secret)...)
		}
	}
	for value := range earlier.secrets.Range {
		p.secrets.Add(fmt.Append(nil, value))
	}
	for _, name := range p.LeftOut() {
		p.secrets.AddSetting(name, p.Values[name])
	}
	p.learnEnvironment()
}

// learnEnvironment takes what passEnv names. It also takes each credential, although no program gets that, since a
// shell or a test may have copied it into a command or an env.
func (p *Plan) learnEnvironment() {
	learn := func(name, value string, isPassed bool) {
		if (isPassed || redact.IsCredential(name)) && !p.isFile(value) && !placeholder.MatchString(value) {
			p.secrets.AddSetting(name, value)
		}
	}
	passed := p.Passed()
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		learn(name, value, passed[name] != "")
	}
	if p.File() != "" {
		return
	}
	p.EachProgram(func(_, _ string, program scenario.Program) {
		for name, value := range program.Env {
			learn(name, value, false)
		}
	})
}

// Secrets returns the redactor through which the plan is saved. A trial adds to it what it comes to know.
func (p *Plan) Secrets() *redact.Secrets {
	if p.secrets != nil {
		return p.secrets
	}
	alone := *p
	alone.LearnSecrets(nil, nil, &Sightings{})
	return alone.secrets
}
