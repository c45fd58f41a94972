package harness

import (
	"context"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/machine"
)

// Setup fetches the binaries of a Kubernetes version, or with "" the default one, and returns their folder.
func Setup(ctx context.Context, kubernetes string, onProgress func(Progress)) (string, error) {
	return machine.Setup(ctx, kubernetes, func(phase, detail string) {
		if onProgress != nil {
			onProgress(Progress{Phase: phase, Detail: detail})
		}
	})
}

// Clean removes the kind clusters, temporary folders and partial downloads of runs that are over, and with cache the cached
// binaries and images too. It leaves results and running trials alone, and returns what it removed.
func Clean(cache bool) ([]string, error) { return machine.Clean(cache) }

// Diagnosis is one thing that Doctor looked at: its Subject, whether it is OK, and a Detail.
type Diagnosis = machine.Diagnosis

// Doctor says whether this machine can run trials on a Kubernetes version. It fetches nothing.
func Doctor(ctx context.Context, kubernetes string) ([]Diagnosis, error) {
	return machine.Doctor(ctx, kubernetes)
}

// AttachingNeeds returns a command that has to be run before this user's debugger can attach to a program, or "".
func AttachingNeeds() string { return process.AttachingNeeds() }
