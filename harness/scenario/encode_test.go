package scenario_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/scenario"
)

func TestASpanOfNoTimeIsWrittenIfItIsSet(t *testing.T) {
	g := NewWithT(t)
	fault := scenario.Fault{Reorder: []string{"a"}, Gap: &scenario.Span{}, From: &scenario.Trigger{After: &scenario.Span{}}}
	g.Expect(yaml.Marshal(fault)).To(MatchYAML("{reorder: [a], gap: 0s, from: {after: 0s}}"))
	g.Expect(yaml.Marshal(scenario.Fault{Reorder: []string{"a"}, From: &scenario.Trigger{Step: "s"}})).To(MatchYAML("{reorder: [a], from: {step: s}}"))
}
