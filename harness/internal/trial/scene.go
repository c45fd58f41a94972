package trial

import (
	"fmt"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/trial/program"
)

// Scene is a trial that has ended, and is kept as it is.
type Scene struct {
	// Kubeconfig is the path of one that leads straight to the server, past the faults and the trace.
	Kubeconfig string
	Processes  []program.Process
	// Skipping says that the programs are traced for the skipping clock, so that no debugger can attach.
	Skipping bool
}

// freeze lifts the limits and keeps the faults as they are. The programs run on.
func (t *trial) freeze() (Scene, error) {
	t.Freeze()
	t.pace.stop()
	scene := Scene{Kubeconfig: filepath.Join(t.scratch, "kubeconfig"), Processes: t.programs.Inspect(), Skipping: t.tracesPrograms()}
	err := t.Client.WriteKubeconfig(scene.Kubeconfig)
	if err != nil {
		return scene, fmt.Errorf("writing a kubeconfig for the paused trial: %w", err)
	}
	return scene, nil
}
