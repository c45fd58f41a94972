package container

import "github.com/tardy/tardy/harness/internal/host/process"

// CanMount says why a local program cannot be given mounts on this machine, or is nil.
var CanMount = process.CanRemap
