package scenario

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Span is a duration, or a range a..b from which the seed draws one. In a plan Min and Max are equal.
type Span struct{ Min, Max time.Duration }

// Count is a number from 1 up, or a range a..b from which the seed draws one. In a plan Min and Max are equal.
type Count struct{ Min, Max int }

func (s Span) String() string {
	if s.Min == s.Max {
		return s.Min.String()
	}
	return s.Min.String() + ".." + s.Max.String()
}

// IsZero reports whether the span is no time at all.
func (s Span) IsZero() bool { return s == Span{} }

// IsZero reports whether the count was left out.
func (c Count) IsZero() bool { return c == Count{} }

func parseRange[T int | time.Duration](text string, parse func(string) (T, error)) (low, high T, err error) {
	first, second, isRange := strings.Cut(text, "..")
	low, err = parse(strings.TrimSpace(first))
	if err != nil || !isRange {
		return low, low, err
	}
	high, err = parse(strings.TrimSpace(second))
	if err == nil && high < low {
		err = fmt.Errorf("the range %q runs backwards; write the smaller end first", text)
	}
	return low, high, err
}

func parseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err == nil && duration >= 0 {
		return duration, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err == nil && number > 0 {
		return 0, fmt.Errorf("the duration %s has no unit; write %[1]ss or %[1]sms", text)
	}
	return 0, fmt.Errorf("%q is not a duration; write one like 500ms, 30s or 1m30s", text)
}

func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%q is not a count; write a whole number from 1 up, or a range like 1..3", text)
	}
	return count, nil
}
