package plan

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/tardy/tardy/harness/scenario"
)

var scaledText = regexp.MustCompile(`\$\{scaled:([^{}]*)\}`)

// Scale returns a limit as long as it is on this plan's machine.
func (p *Plan) Scale(limit time.Duration) time.Duration {
	return limit * time.Duration(max(1, p.TimeScale))
}

// Limit is Scale for the time that a program gets before something is held against it.
func (p *Plan) Limit(limit time.Duration) time.Duration {
	const beyondPatience = 1000 * time.Hour
	if p.Unlimited && limit > 0 {
		return beyondPatience
	}
	return p.Scale(limit)
}

// FillScaled returns a copy of the value in which each ${scaled:...} is replaced.
func FillScaled[T any](p *Plan, value T) T {
	return rewrite(value, func(text string) string {
		return scaledText.ReplaceAllStringFunc(text, func(match string) string {
			limit, _ := time.ParseDuration(scaledText.FindStringSubmatch(match)[1]) // CheckScaled has seen it
			return strconv.FormatFloat(p.Limit(limit).Seconds(), 'f', -1, 64) + "s"
		})
	})
}

// Scaled returns a copy with every limit scaled. The lengths of faults stay, since they are what is being tested.
func (p *Plan) Scaled() *Plan {
	s := p.with(FillScaled(p, p.Scenario))
	limits := []*time.Duration{&s.Timeout, &s.ReadyWithin, &s.RecoverWithin, &s.ExplainWithin}
	for i := range s.Operators {
		limits = append(limits, &s.Operators[i].ReadyWithin)
	}
	s.EachStep(func(_ string, step *scenario.Step) { limits = append(limits, &step.Timeout) })
	s.eachTrigger(func(_ string, trigger *scenario.Trigger) {
		limits = append(limits, &trigger.AtMost.Min, &trigger.AtMost.Max)
	})
	for _, limit := range limits {
		*limit = p.Limit(*limit)
	}
	return s
}

// CheckScaled reports each ${scaled:...} that holds no duration.
func (p *Plan) CheckScaled() error {
	var problems []error
	p.EachText(func(path, text string, _ map[string]string) {
		for _, match := range scaledText.FindAllStringSubmatch(text, -1) {
			_, err := time.ParseDuration(match[1])
			if err != nil {
				problems = append(problems, p.Errorf(path, "%s needs a duration, like ${scaled:30s}", match[0]))
			}
		}
	})
	return errors.Join(problems...)
}
