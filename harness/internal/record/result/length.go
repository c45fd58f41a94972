package result

import (
	"fmt"
	"time"
)

// When returns the moment's time, such as 0.52s or 25m02s.
func (m Moment) When() string { return length(m.AtMs, 2) }

// Took returns how long the trial took, such as 7.3s, or on the skipping clock 25m02s in 14.0s.
func (t Trial) Took() string {
	if t.ClockMs == 0 {
		return length(t.DurationMs, 1)
	}
	return length(t.ClockMs, 1) + " in " + length(t.DurationMs, 1)
}

// Length returns a duration as Took would.
func Length(duration time.Duration) string { return length(duration.Milliseconds(), 1) }

// Span is Length for the time that a trial was followed, which is often just over an hour.
func Span(duration time.Duration) string {
	if duration.Truncate(time.Minute) == time.Hour {
		return "an hour"
	}
	return Length(duration)
}

func length(milliseconds int64, decimals int) string {
	seconds := milliseconds / 1000
	switch {
	case seconds < 120:
		return fmt.Sprintf("%.*fs", decimals, float64(milliseconds)/1000)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%dh%02dm%02ds", seconds/3600, seconds/60%60, seconds%60)
}
