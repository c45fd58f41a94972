package world

import "github.com/tardy/tardy/harness/internal/base/object"

// MountChange is a change that a volume's files are about to get.
type MountChange struct {
	// Readers are the programs that would see it, and Pod is empty for a local one.
	Readers []string
	Pod     string
	Sources []object.ID
	// CatchUp brings the volume up to date. It must not be called from within a Lag.
	CatchUp func()
}

// Lag is a fault that can keep a mount behind the API. If it reports that it does, it calls CatchUp later.
type Lag func(MountChange) (isHeld bool)
