package judge

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// silentGates finds gates that failed under a fault, and did not name it.
func silentGates(h *hearing) []suspicion {
	var found []suspicion
	for _, g := range h.gates {
		if g.exit.Code == 0 || g.exit.TimedOut {
			continue
		}
		anyOf, each := h.demandsOn(g)
		said := mention.Lines(g.exit.Output)
		missing := unmet(said, anyOf, each)
		if len(missing) == 0 {
			continue
		}
		s := h.suspectExit(g.run, exited(g.exit)+", "+complaint(said, missing))
		s.Cause = missing[0].asked
		if s.Cause != "" {
			s.timing = nil // it was refused the very thing, and has that to say however slow the machine was
		}
		found = append(found, s)
	}
	return found
}

// demandsOn returns the faults of which the gate must name one, and the things of which it must name each.
func (h *history) demandsOn(g gate) (anyOf, each []demand) {
	for _, f := range h.faults {
		// A fault that has ended may have left an operator stuck, and the gate waits for that operator.
		setBack := g.step.Outcome != scenario.Fails && slices.ContainsFunc(f.hits, func(hit *trace.Event) bool {
			return hit.Seq < g.exit.Seq && (h.isResident(hit.Program) || h.isInWorkload(hit))
		})
		concerns := f.begin != nil && (f.begin.Program == "" || h.roles.Means(f.begin.Program, g.step.Name) || setBack)
		if concerns && f.explainable(g.exit.Seq) && (f.onDuring(g.start.Seq, g.exit.Seq) || setBack) {
			anyOf = append(anyOf, demand{fault: f, subjects: h.subjectsFor(g, f)})
			each = append(each, h.unanswered(f, g.step.Name, g.start.Seq, g.exit.Seq)...)
		}
	}
	return anyOf, each
}

// subjectsFor returns the ways in which a gate may name a fault. One that never asked for the thing cannot know of it,
// and may name what it saw failing instead.
func (h *history) subjectsFor(g gate, f *faultHistory) []mention.Subject {
	subjects := f.subjects(g.exit.Seq)
	if slices.ContainsFunc(f.hitsBy(g.step.Name, g.exit.Seq), func(hit *trace.Event) bool { return hit.ByName }) {
		return subjects
	}
	return slices.Concat(subjects, h.failedBackends(g), h.servicesHitBy(f, g.exit.Seq))
}

// failedWebhook matches the API server's own words for a webhook that it could not call.
var failedWebhook = regexp.MustCompile(`failed calling webhook "([^"]+)"|conversion webhook for ([^\s,/]+)`)

// failedBackends returns the webhooks and the aggregated APIs that failed the gate's requests.
func (h *history) failedBackends(g gate) []mention.Subject {
	var subjects []mention.Subject
	for _, request := range h.requestsOf(g.run) {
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
func (h *history) servicesHitBy(f *faultHistory, by int64) []mention.Subject {
	var subjects []mention.Subject
	for _, program := range h.residents() {
		if h.joins[program] != nil && len(f.hitsBy(program, by)) > 0 {
			subjects = append(subjects, h.joins[program].Subjects...)
		}
	}
	for _, operator := range h.plan.Operators {
		if len(f.hitsBy(operator.Name, by)) == 0 {
			continue
		}
		for _, serve := range operator.Serves {
			service := object.Services.In(serve.Service)
			subjects = append(subjects, mention.Webhook(service.Name, service.Name, service))
		}
	}
	return subjects
}
