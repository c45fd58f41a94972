// Package mention decides whether a program's message names a thing and says that something is wrong with it.
// docs/reference/judges.md gives the rule and its limits.
package mention

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Subject is a thing that a message can name: an object, a collection, an API, or whatever some phrases stand for.
type Subject struct {
	// Label is how our own messages name it.
	Label string `json:"label"`
	// Resource is the type of the object, or without a Name the type whose objects are meant.
	Resource  *object.Resource `json:"resource,omitempty"`
	Namespace string           `json:"namespace,omitempty"`
	Name      string           `json:"name,omitempty"`
	// Group is an API group. Resources in it count too, unless Resource says which one is meant.
	Group   string   `json:"group,omitempty"`
	Phrases []string `json:"phrases,omitempty"`
}

// Object returns the subject for an object, or for a collection.
func Object(r object.Resource, id object.ID) Subject {
	return Subject{Label: id.String(), Resource: &r, Namespace: id.Namespace, Name: id.Name}
}

// Webhook returns the subject for a webhook, by the name that a fault gives, its own, and its Service's.
func Webhook(given, own string, service object.ID) Subject {
	return Subject{Label: "the webhook " + given, Phrases: []string{
		given, own, service.Name + "." + service.Namespace + ".svc", service.Namespace + "/" + service.Name, "service " + service.Name,
	}}
}

// Example returns a message that would pass.
func (s Subject) Example() string {
	switch {
	case s.Name != "" && s.Resource != nil:
		name := strings.TrimPrefix(s.Namespace+"/"+s.Name, "/")
		return fmt.Sprintf("waiting for %s %s", s.Resource.Words()[len(s.Resource.Words())-1], name)
	case s.Group != "":
		return s.Label + " is not available"
	case s.Resource != nil:
		return "waiting for " + s.Resource.Plural
	case len(s.Phrases) > 0:
		return "failed: " + s.Phrases[0]
	}
	return "failed: " + s.Label
}

// Message is one thing that a program said.
type Message struct {
	Text string
	// Alarming says that its form already marks it as a problem, as with a Warning Event.
	Alarming bool
}

// Condition turns a condition into a message.
func Condition(c object.Condition) Message {
	bad := slices.ContainsFunc([]string{"degraded", "fail", "error", "stalled", "missing", "blocked", "pressure", "unavailable"},
		func(word string) bool { return strings.Contains(strings.ToLower(c.Type), word) })
	neutral := slices.Contains([]string{"Progressing", "Reconciling", "Suspended", "Paused"}, c.Type)
	return Message{Text: strings.TrimPrefix(c.Reason+": "+c.Message, ": "), Alarming: !neutral && bad == (c.Status == "True")}
}

// Explains reports whether the message names one of the subjects and says that something is wrong with it.
func (m Message) Explains(subjects ...Subject) bool {
	text, alarming := plain(m.Text)
	for _, s := range sentences(text) {
		for _, subject := range subjects {
			for _, at := range s.find(subject) {
				if s.faults(subject, at, m.Alarming || alarming) {
					return true
				}
			}
		}
	}
	return false
}

// Names reports whether the message names one of the subjects, whatever it says of it.
func (m Message) Names(subjects ...Subject) bool {
	text, _ := plain(m.Text)
	return slices.ContainsFunc(sentences(text), func(s sentence) bool {
		return slices.ContainsFunc(subjects, func(subject Subject) bool { return len(s.find(subject)) > 0 })
	})
}
