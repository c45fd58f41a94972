package scenario

import "github.com/tardy/tardy/harness/internal/base/input"

// Origin returns what the scenario knows of the file that it was loaded from. Tardy hands that to its worker processes.
func (s *Scenario) Origin() input.Origin { return s.origin }

// SetOrigin gives a copy of a scenario the Origin of the first.
func (s *Scenario) SetOrigin(o input.Origin) { s.origin = o }
