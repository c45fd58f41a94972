package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/tardy/tardy/harness/internal/explore"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// exploration saves what explore does as it goes, so that a run which is killed loses only the trials that were on.
type exploration struct {
	*session
	onFlaw     func(Flaw)
	memory     *explore.Memory
	memoryFile string
	// saved holds what each trial's verdict file says, by its folder. Confirming a finding changes that.
	saved map[string]string
}

func newExploration(s *session, options ExploreOptions, memory *explore.Memory, memoryFile string) *exploration {
	// With the same inputs it is the same run going on, so a merge counts its trials once.
	if memory.Run.ID != "" {
		s.result.Run.ID = memory.Run.ID
		s.result.Run.Started = memory.Run.Started
	}
	memory.Run = *s.result.Run
	return &exploration{session: s, onFlaw: options.OnFlaw, memory: memory, memoryFile: memoryFile, saved: map[string]string{}}
}

func (x *exploration) again(path string) string {
	return x.commandFor(x.sample, "replay", portable(path))
}

func (x *exploration) saveSummary(trials int, summary Exploration) error {
	// The trials are in their own folders until the end.
	err := x.Out.SaveExploration(&Result{Format: result.Format, Planned: trials, Trials: []Trial{}, Run: x.result.Run, Exploration: &summary})
	if err != nil {
		return err
	}
	err = os.MkdirAll(filepath.Dir(x.Out.Path(x.memoryFile)), 0o755)
	if err != nil {
		return fmt.Errorf("making the folder for --resume: %w", err)
	}
	return x.Out.Replace(x.memoryFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(x.memory) })
}

func (x *exploration) saveVerdicts(trials []Trial) error {
	for _, t := range trials {
		says := fmt.Sprint(t.Verdict, t.Findings)
		if x.saved[t.Dir] == says {
			continue
		}
		x.saved[t.Dir] = says
		err := x.save(t)
		if err != nil {
			return err
		}
	}
	return nil
}

// saveFlaw writes a scenario that passes for as long as the flaw is there, unless the repository has one already.
func (x *exploration) saveFlaw(found explore.Found) (flaw Flaw, err error) {
	flaw = describeFlaw(found.Smallest, found.IDs)
	flaw.ConfirmedOn, flaw.Runs, flaw.Showed = found.ConfirmedOn, found.Runs, found.Showed
	file := checkedIn(found.Smallest, found.IDs)
	if file == "" {
		untried := found.Smallest.Plan.Derive(func(p *plan.Plan) { p.KnownFailure = result.IDs(found.Smallest.AsWritten()) })
		err = x.saveScenario(&flaw, cmp.Or(found.Scenario, untried))
	} else {
		flaw.Scenario = result.Relative(x.Out.Path("."), file)
		flaw.CheckedIn = result.Relative(checkout.Root(file), file)
	}
	flaw.Trial.Again = x.again(found.Smallest.Path)
	return flaw, err
}

var alsoKnownUnder = regexp.MustCompile(`(?m)^alsoKnownUnder:.*\n`)

// addWeaknesses leaves a scenario that is checked in as it is.
func (x *exploration) addWeaknesses(flaw Flaw, weaknesses []string) error {
	if flaw.CheckedIn != "" {
		return nil
	}
	content, err := os.ReadFile(x.Out.Path(flaw.Scenario))
	if err != nil {
		return fmt.Errorf("adding to the scenario: %w", err)
	}
	return x.Out.Replace(flaw.Scenario, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "%salsoKnownUnder: ", alsoKnownUnder.ReplaceAll(content, nil))
		return errors.Join(err, json.NewEncoder(w).Encode(weaknesses))
	})
}

func (x *exploration) announce(flaw Flaw, isRepeat bool) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if isRepeat {
		flaw.Summary = "The same flaw shows in another way. " + flaw.Summary
	}
	if x.onFlaw != nil {
		x.onFlaw(flaw)
	}
}

func (x *exploration) warn(warning string) {
	if x.options.OnWarning != nil {
		x.options.OnWarning(warning)
	}
}
