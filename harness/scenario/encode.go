package scenario

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// MarshalYAML writes the span as a file has it.
func (s Span) MarshalYAML() (any, error) { return s.String(), nil }

// MarshalYAML writes the count as a file has it.
func (c Count) MarshalYAML() (any, error) {
	if c.Min == c.Max {
		return c.Min, nil
	}
	return fmt.Sprintf("%d..%d", c.Min, c.Max), nil
}

// MarshalYAML writes the command as a string or a list.
func (c Command) MarshalYAML() (any, error) {
	if c.Func != nil {
		return input.InProcess, nil
	}
	if c.Shell != "" {
		return c.Shell, nil
	}
	return c.Argv, nil
}

// MarshalYAML writes the manifest as a path, an object or a chart.
func (m Manifest) MarshalYAML() (any, error) {
	if m.Chart != nil {
		return m.Chart, nil
	}
	if m.Object != nil {
		return m.Object, nil
	}
	return m.Path, nil
}

// MarshalYAML writes the target as a string or a mapping.
func (t *Target) MarshalYAML() (any, error) {
	if t.Object != "" {
		return t.Object, nil
	}
	type fields Target
	return fields(*t), nil
}

// MarshalYAML writes the trigger as the word never or a mapping.
func (t Trigger) MarshalYAML() (any, error) {
	if t.Never {
		return "never", nil
	}
	type fields Trigger
	return withZeroSpan(fields(t), "after", t.After)
}

// MarshalYAML writes the fault's fields.
func (f Fault) MarshalYAML() (any, error) {
	type fields Fault
	return withZeroSpan(fields(f), "gap", f.Gap)
}

// withZeroSpan adds a span that is set to no time, which omitempty takes for one that is not set.
func withZeroSpan[T any](fields T, key string, span *Span) (any, error) {
	if span == nil || !span.IsZero() {
		return fields, nil
	}
	var all, added yaml.Node
	err := errors.Join(all.Encode(fields), added.Encode(map[string]Span{key: *span}))
	all.Content = append(all.Content, added.Content...)
	return &all, err
}
