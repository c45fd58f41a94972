package judge

import (
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// saidBetween returns what a person would read of the programs: their output, the Events and conditions that they wrote,
// and the kubelet's Events about their pods.
func (h *evidence) saidBetween(speaks func(program string) bool, after, until int64) []mention.Message {
	written := map[object.ID]bool{}
	for commit := range h.of(trace.Commit) {
		if speaks(commit.Program) {
			written[stored(commit.Object)] = true
		}
	}
	var said []mention.Message
	var lines []string
	flush := func() {
		said = append(said, mention.Lines(lines)...)
		lines = nil
	}
	for _, event := range h.between(after, until) {
		switch {
		case event.Type == trace.Log && speaks(event.Program) && strings.TrimSpace(event.Message) != "":
			lines = append(lines, event.Message)
		case event.Type == trace.KubeEvent && (written[event.Object] || event.Program != "" && speaks(event.Program)):
			flush()
			said = append(said, mention.Message{Text: event.Message, Alarming: event.Failed})
		case event.Type == trace.Conditions && written[event.Object]:
			flush()
			for _, condition := range event.Conditions {
				said = append(said, mention.Condition(condition))
			}
		}
	}
	flush()
	return said
}

// stored returns the object as the cluster stores it: Events of both APIs are the same objects.
func stored(id object.ID) object.ID {
	if id.Resource == "events.events.k8s.io" {
		id.Resource = object.Events.Key()
	}
	return id
}
