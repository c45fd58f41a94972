package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/suite"
	"github.com/tardy/tardy/harness/scenario"
)

// stepLimit keeps a step from waiting for ever for something that will not happen. It is scaled.
const stepLimit = 2 * time.Minute

// faults lets the tests start and end the named faults, through files that their triggers wait for.
type faults struct {
	folder  string
	numbers map[string]int
	// seen has a key for each type of event that each fault has had.
	seen sync.Map
}

type sighting struct {
	fault int
	event trace.Type
}

func (f *faults) file(edge string, number int) string {
	return filepath.Join(f.folder, fmt.Sprint(edge, number))
}

func (f *faults) takeOver(written []scenario.Fault, folder string) []scenario.Fault {
	f.folder = folder
	f.numbers = map[string]int{}
	all := slices.Clone(written)
	for i := range all {
		fault := &all[i]
		if fault.Name == "" {
			continue
		}
		f.numbers[fault.Name] = i + 1
		// What is there already cannot be made late, so these are on from the start.
		early := fault.Late != nil || fault.Reorder != nil || strings.HasPrefix(fault.Unserved, "crd/")
		if fault.From == nil && !early {
			fault.From = &scenario.Trigger{Check: scenario.Check{File: f.file("start", i+1)}}
		}
		instant := faultkind.Of(fault.Kind()).Ends == faultkind.AtOnce
		if fault.Until == nil && fault.Times.IsZero() && !instant {
			fault.Until = &scenario.Trigger{Check: scenario.Check{File: f.file("end", i+1)}, AtMost: scenario.Span{Min: patience, Max: patience}}
		}
	}
	return all
}

func (f *faults) observe(event trace.Event) {
	if event.Fault > 0 {
		f.seen.Store(sighting{event.Fault, event.Type}, true)
	}
}

// step fires one of the fault's triggers, unless edge is "", and waits for an event of it.
func (p *Provider) step(name, edge string, event trace.Type) features.Func {
	return func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		t.Helper()
		number := p.faults.numbers[name]
		if number == 0 {
			t.Fatalf("the provider's scenario has no fault named %q%s", name, input.Suggest(name, slices.Sorted(maps.Keys(p.faults.numbers))))
		}
		if edge != "" {
			err := os.WriteFile(p.faults.file(edge, number), nil, 0o600)
			if err != nil {
				t.Fatal(err)
			}
		}
		for limit := time.After(p.stepLimit); ; {
			_, seen := p.faults.seen.Load(sighting{number, event})
			if seen {
				return ctx
			}
			select {
			case <-time.After(5 * time.Millisecond):
			case <-p.over:
				t.Fatalf("the trial is over: %v", cmp.Or(p.err, errors.New("it has been judged")))
			case <-ctx.Done():
				t.Fatal(context.Cause(ctx))
			case <-limit:
				t.Fatalf("the fault %q has had no %s after %s", name, event, p.stepLimit)
			}
		}
	}
}

// StartFault returns a step that starts the named fault, and returns when it has begun. A late object or an unserved
// CRD is so from the trial's start, since what exists cannot be late.
func (p *Provider) StartFault(name string) features.Func {
	return p.step(name, "start", trace.FaultBegin)
}

// AwaitMiss returns a step that waits until a program, which may be the test, has run into the named fault.
func (p *Provider) AwaitMiss(name string) features.Func { return p.step(name, "", trace.Miss) }

// EndFault returns a step that ends the named fault, and returns when its end has taken effect.
func (p *Provider) EndFault(name string) features.Func { return p.step(name, "end", trace.FaultEnd) }

// Judge returns a step that ends the trial, and fails the test unless its verdict is pass. Faults that are still on
// are ended first. After it the tests' client no longer works.
func (p *Provider) Judge() features.Func {
	return func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		t.Helper()
		for _, number := range p.faults.numbers {
			err := os.WriteFile(p.faults.file("end", number), nil, 0o600)
			if err != nil {
				t.Fatal(err)
			}
		}
		p.finish()
		<-p.over
		if p.err != nil {
			t.Fatal("\n" + suite.Text(p.err.Error()))
		} else if p.trial.Verdict != harness.Pass {
			t.Fatal("\n" + suite.Describe(p.trial))
		}
		return ctx
	}
}
