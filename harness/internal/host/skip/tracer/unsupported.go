//go:build !(linux && amd64)

package tracer

// Supported says that there is a tracer for this system and processor.
const Supported = false

// AwaitTrouble is never called without a tracer.
func AwaitTrouble(int) (wasStopped bool) { return false }

// MayCopyDescriptors is never called, since no tracer starts.
func MayCopyDescriptors() error { return nil }
