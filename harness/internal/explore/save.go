package explore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// save writes what has been done so far, so that a run which is killed loses only the trials that were on. It needs the mutex.
func (e *explorer) save() error {
	e.nextSummary = time.Time{}
	return e.saveSoon()
}

// summaryShare keeps the summary, which grows with each plan, from taking more than one part in that many of the time.
const summaryShare = 100

// saveSoon saves the trials, and the summary if that is due. It needs the mutex.
func (e *explorer) saveSoon() error {
	trials := e.journal.Trials()
	err := e.saveVerdicts(trials)
	began := time.Now()
	if err == nil && began.After(e.nextSummary) {
		err = e.saveSummary(len(trials))
		e.nextSummary = began.Add(summaryShare * time.Since(began))
	}
	e.saveErr = cmp.Or(e.saveErr, err)
	return err
}

func (e *explorer) saveSummary(trials int) error {
	// The trials are in their own folders until the end.
	err := e.Queue.Out.SaveExploration(&result.Result{Format: result.Format, Planned: trials, Trials: []result.Trial{}, Run: e.Result.Run, Exploration: new(e.soFar())})
	if err != nil {
		return err
	}
	err = os.MkdirAll(filepath.Dir(e.Queue.Out.Path(e.memoryFile)), 0o755)
	if err != nil {
		return fmt.Errorf("making the folder for --resume: %w", err)
	}
	return e.Queue.Out.Replace(e.memoryFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(e.memory) })
}

func (e *explorer) saveVerdicts(trials []result.Trial) error {
	for _, t := range trials {
		says := fmt.Sprint(t.Verdict, t.Findings)
		if e.saved[t.Dir] == says {
			continue
		}
		e.saved[t.Dir] = says
		err := e.Save(t)
		if err != nil {
			return err
		}
	}
	return nil
}

// saveFlaw writes a scenario that passes for as long as the flaw is there, unless the repository has one already.
func (e *explorer) saveFlaw(found Found, life string) (flaw result.Flaw, err error) {
	e.Queue.Compare(found.Smallest, e.courseOf(strategy.Candidate{Life: life}).clean.Dirs)
	flaw = describeFlaw(found.Smallest, found.IDs)
	faults := flaw.Trial.Faults
	if life != "" {
		flaw.Trial.Faults = life + ": " + faults
		flaw.Summary = fmt.Sprintf("In the life %q, %s", life, flaw.Summary)
	}
	if found.Blame != nil {
		flaw.Blame, flaw.Summary = found.Blame, blamed(found, faults)
	}
	flaw.ConfirmedOn, flaw.Runs, flaw.Showed = found.ConfirmedOn, found.Runs, found.Showed
	file := checkedIn(found.Smallest, found.IDs)
	if file == "" {
		flaw.Scenario = found.draft
		err = saveScenario(e.Session, &flaw, cmp.Or(found.Scenario, found.asItStands()))
	} else {
		e.dropDraft(&found)
		flaw.Scenario = result.Relative(e.Queue.Out.Path("."), file)
		flaw.CheckedIn = result.Relative(checkout.Root(file), file)
	}
	flaw.Trial.Again = e.Lines.Replay(e.base, found.Smallest.Path)
	return flaw, err
}

var alsoKnownUnder = regexp.MustCompile(`(?m)^alsoKnownUnder:.*\n`)

// saveWeaknesses leaves a scenario that is checked in as it is.
func (e *explorer) saveWeaknesses(flaw result.Flaw, weaknesses []string) error {
	if flaw.CheckedIn != "" {
		return nil
	}
	content, err := os.ReadFile(e.Queue.Out.Path(flaw.Scenario))
	if err != nil {
		return fmt.Errorf("adding to the scenario: %w", err)
	}
	return e.Queue.Out.Replace(flaw.Scenario, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "%salsoKnownUnder: ", alsoKnownUnder.ReplaceAll(content, nil))
		return errors.Join(err, json.NewEncoder(w).Encode(weaknesses))
	})
}
