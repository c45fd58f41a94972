package meter

import "time"

// stopwatch adds up the stretches of time in which it runs.
type stopwatch struct {
	running      bool
	since, total time.Duration
}

// start may be given a time that is still to come.
func (s *stopwatch) start(at time.Duration) {
	s.running = true
	s.since = at
}

func (s *stopwatch) stop(now time.Duration) {
	s.total = s.take(now)
	s.running = false
}

// take returns the total so far, and begins a new one.
func (s *stopwatch) take(now time.Duration) time.Duration {
	total := s.total
	if s.running && now > s.since {
		total += now - s.since
		s.since = now
	}
	s.total = 0
	return total
}

// sharedStopwatch runs while anybody who has entered has not left.
type sharedStopwatch struct {
	stopwatch
	entered int
}

func (s *sharedStopwatch) enter(now time.Duration) {
	s.entered++
	if s.entered == 1 {
		s.start(now)
	}
}

func (s *sharedStopwatch) leave(now time.Duration) {
	s.entered--
	if s.entered == 0 {
		s.stop(now)
	}
}
