package judge

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// silentGates finds gates that failed under a fault, and did not name it.
func silentGates(h *judging) []suspicion {
	var found []suspicion
	for _, g := range h.gates {
		if g.Exit.Code == 0 || g.Exit.TimedOut {
			continue
		}
		anyOf, each := h.demandsOn(g)
		said := mention.Lines(g.Exit.Output)
		missing := unmet(said, anyOf, each)
		if len(missing) == 0 {
			continue
		}
		s := h.suspectExit(g.Run, exited(g.Exit)+", "+complaint(said, missing))
		s.cause = missing[0].asked
		if s.cause != "" {
			s.timing = nil // it was refused the very thing, and has that to say however slow the machine was
		}
		found = append(found, s)
	}
	return found
}

// demandsOn returns the faults of which the gate must name one, and the things of which it must name each.
func (h *evidence) demandsOn(g gate) (anyOf, each []demand) {
	for _, f := range h.Faults {
		// A fault that has ended may have left an operator stuck, and the gate waits for that operator.
		setBack := g.step.Outcome != scenario.Fails && slices.ContainsFunc(f.Hits, func(hit *trace.Event) bool {
			return hit.Seq < g.Exit.Seq && (h.IsLongRunning(hit.Program) || h.isInWorkload(hit))
		})
		concerns := h.isAimedAt(f, g.step.Name) || f.Begin != nil && setBack
		if concerns && isExplainable(f, g.Exit.Seq) && (f.OnDuring(g.Start.Seq, g.Exit.Seq) || setBack) {
			anyOf = append(anyOf, demand{fault: f, subjects: h.subjectsFor(g, f)})
			each = append(each, h.unanswered(f, g.step.Name, g.Start.Seq, g.Exit.Seq)...)
		}
	}
	return anyOf, each
}

// subjectsFor returns the ways in which a gate may name a fault. One that never asked for the thing cannot know of it,
// and may name what it saw failing instead.
func (h *evidence) subjectsFor(g gate, f *history.Fault) []mention.Subject {
	subjects := subjectsOf(f, g.Exit.Seq)
	if slices.ContainsFunc(f.HitsBy(g.step.Name, g.Exit.Seq), func(hit *trace.Event) bool { return hit.ByName }) {
		return subjects
	}
	return slices.Concat(subjects, h.failedBackends(g), h.servicesHitBy(f, g.Exit.Seq))
}

// failedWebhook matches the API server's own words for a webhook that it could not call.
var failedWebhook = regexp.MustCompile(`failed calling webhook "([^"]+)"|conversion webhook for ([^\s,/]+)`)

// failedBackends returns the webhooks and the aggregated APIs that failed the gate's requests.
func (h *evidence) failedBackends(g gate) []mention.Subject {
	var subjects []mention.Subject
	for _, request := range h.requestsOf(g.Run) {
		reply := h.replies[request.Seq]
		if reply == nil || reply.Code < http.StatusInternalServerError {
			continue
		}
		_, group, _ := strings.Cut(request.Object.Resource, ".")
		match := failedWebhook.FindStringSubmatch(reply.Message)
		switch {
		case match != nil:
			name := match[1] + match[2]
			subjects = append(subjects, mention.Subject{Label: "the webhook " + name, Phrases: []string{name, "webhook"}})
		case reply.Code == http.StatusServiceUnavailable && group != "":
			subjects = append(subjects, mention.Subject{Label: group, Group: group})
		}
	}
	return subjects
}

// servicesHitBy returns the Services of the operators, and the workloads, that had run into the fault by then.
func (h *evidence) servicesHitBy(f *history.Fault, by int64) []mention.Subject {
	var subjects []mention.Subject
	for _, program := range h.longRunning() {
		if h.Joins[program] != nil && len(f.HitsBy(program, by)) > 0 {
			subjects = append(subjects, h.Joins[program].Subjects...)
		}
	}
	for _, operator := range h.Plan.Operators {
		if len(f.HitsBy(operator.Name, by)) == 0 {
			continue
		}
		for _, serve := range operator.Serves {
			service := object.Services.In(serve.Service)
			subjects = append(subjects, mention.Webhook(service.Name, service.Name, service))
		}
	}
	return subjects
}
