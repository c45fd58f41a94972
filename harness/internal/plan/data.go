package plan

import (
	"fmt"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// Data is a plan in a form that can be sent to another process. It holds the plan's secrets, so it is never saved.
type Data struct {
	Plan   *Plan
	Origin input.Origin
	// Followed holds the saved text and the reference of each text that a reference has brought back.
	Followed map[string]followedText
}

// Data returns all of the plan but its redactor, which resolving it makes anew.
func (p *Plan) Data() Data {
	return Data{Plan: p, Origin: p.Origin(), Followed: p.followed}
}

// Restore returns the plan.
func (d Data) Restore() *Plan {
	d.Plan.SetOrigin(d.Origin)
	d.Plan.followed = d.Followed
	return d.Plan
}

// Sighted is Sightings in a form that can be sent to another process.
type Sighted struct{ Secrets, Held []string }

// All returns the values that have been sighted so far.
func (s *Sightings) All() Sighted {
	keys := func(set *sync.Map) (all []string) {
		for value := range set.Range {
			all = append(all, fmt.Sprint(value))
		}
		return all
	}
	return Sighted{keys(&s.secrets), keys(&s.held)}
}

// Add takes over another process's sightings.
func (s *Sightings) Add(other Sighted) {
	for _, value := range other.Secrets {
		s.secrets.Store(value, true)
	}
	for _, value := range other.Held {
		s.held.Store(value, true)
	}
}
