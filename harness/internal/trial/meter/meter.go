// Package meter measures how much the machine holds a trial up, so that a busy machine or a stalled server is not
// taken for a slow program. It records that in the trace, and stretches the trial's limits by it.
package meter

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

const (
	sampleEvery = 100 * time.Millisecond
	// A sample that comes later than this shows that Tardy itself was not running.
	overdue = 3 * sampleEvery
	// negligible is the loss below which a sample is not worth a line of the trace.
	negligible = 2 * time.Millisecond
)

// Meter is the meter of one trial.
type Meter struct {
	clock  clock.Clock
	record func(trace.Event)

	// sampling is held while a sample is taken, and guards what follows it.
	sampling      sync.Mutex
	server, tardy *source
	sampled       time.Duration
	// slack is how much later than usual the next sample is meant to come.
	slack time.Duration
	// lookedAround is when, on the machine's clock, the threads of all but the gates were last read.
	lookedAround time.Time

	mutex    sync.Mutex
	programs map[*source]string
	losses   trace.Losses
	// work runs while a request is at the server, and stall while Tardy keeps a program from starting.
	work, stall sharedStopwatch
	silence     stopwatch
}

// source is some threads, and their times at the last sample.
type source struct {
	threads func() process.Threads
	last    process.Threads
	isGate  bool
}

func (s *source) advance() process.Times {
	if s.threads == nil {
		return process.Times{}
	}
	earlier := s.last
	s.last = s.threads()
	return s.last.Since(earlier)
}

// New returns a meter that has not started. The server's threads are nil if it is not on this machine.
func New(c clock.Clock, record func(trace.Event), server func() process.Threads) *Meter {
	return &Meter{
		clock: c, record: record, programs: map[*source]string{},
		server: &source{threads: server}, tardy: &source{threads: process.OwnThreads},
	}
}

// Start takes the first readings, and returns the function that takes samples until its context ends.
func (m *Meter) Start() func(context.Context) error {
	m.sampling.Lock()
	defer m.sampling.Unlock()
	m.measure(0)
	m.sampled = m.clock.Now()
	return func(ctx context.Context) error {
		for clock.Sleep(ctx, m.clock, m.pause()) == nil {
			m.sample(0)
		}
		return nil
	}
}

// slacksPerPause makes the meter's polls rarer than the servers' housekeeping, on a clock that skips.
const slacksPerPause = 2

func (m *Meter) pause() time.Duration {
	m.sampling.Lock()
	defer m.sampling.Unlock()
	m.slack = slacksPerPause * m.clock.Slack()
	return sampleEvery + m.slack
}

// Ping keeps asking the server for a sign of life. The time beyond the interval for which it gives none is lost.
func (m *Meter) Ping(ctx context.Context, interval time.Duration, ping func(context.Context)) {
	for clock.Sleep(ctx, m.clock, interval+slacksPerPause*m.clock.Slack()) == nil {
		m.update(func(now time.Duration) { m.silence.start(now + interval) })
		ping(ctx)
		m.update(m.silence.stop)
	}
}

func (m *Meter) update(change func(now time.Duration)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change(m.clock.Now())
}

// Follow measures a program that has just started, until the returned function is called.
func (m *Meter) Follow(name string, isGate bool, threads func() process.Threads) (stop func()) {
	followed := &source{threads: threads, last: threads(), isGate: isGate}
	m.update(func(time.Duration) { m.programs[followed] = name })
	return func() { m.update(func(time.Duration) { delete(m.programs, followed) }) }
}

// Follows reports whether a program of that name is running.
func (m *Meter) Follows(name string) bool { return m.named(name) != nil }

// IsAtWork reports whether the program is on a CPU or waiting for one, or may be waiting for the server's reply.
func (m *Meter) IsAtWork(name string) bool {
	var isServerAtWork bool
	m.update(func(time.Duration) { isServerAtWork = m.work.running })
	program := m.named(name)
	return program != nil && (isServerAtWork || program.threads().Since(nil).Awake)
}

func (m *Meter) named(name string) *source {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for program, followed := range m.programs {
		if followed == name {
			return program
		}
	}
	return nil
}

// Work says that somebody is waiting for the server or for Tardy, until the returned function is called. Only then
// does it matter that those two wait for a CPU.
func (m *Meter) Work() (done func()) {
	m.update(m.work.enter)
	return func() { m.update(m.work.leave) }
}

// Stall says that all the time is lost until the returned function is called, as it is while an image is pulled.
func (m *Meter) Stall() (done func()) {
	m.update(m.stall.enter)
	return func() { m.update(m.stall.leave) }
}

// sample records the time lost since the last sample, unless that is younger than the age or the meter has not started.
func (m *Meter) sample(age time.Duration) {
	m.sampling.Lock()
	defer m.sampling.Unlock()
	now := m.clock.Now()
	if m.sampled == 0 || now-m.sampled <= age {
		return
	}
	sample := m.measure(now - m.sampled)
	m.sampled = now
	if sample.Lost < negligible && len(sample.Slept) == 0 {
		return
	}
	m.update(func(time.Duration) { m.losses = m.losses.Add(now, sample) })
	m.record(trace.Event{Type: trace.Load, Load: &sample})
}

func (m *Meter) measure(span time.Duration) trace.Sample {
	var work, silence time.Duration
	var programs map[*source]string
	m.update(func(now time.Duration) {
		work = m.work.take(now)
		silence = max(m.silence.take(now), m.stall.take(now))
		programs = maps.Clone(m.programs)
	})
	sample := trace.Sample{
		Span: span, Unanswered: max(silence, span-overdue-m.slack),
		Waited: map[string]time.Duration{}, Slept: map[string]time.Duration{},
	}
	// A clock that skips takes many samples in no time at all. Nobody can have waited for a CPU for longer than has
	// really passed, and the next look counts that. A gate's sleep has to be seen as it happens.
	looksAround := time.Since(m.lookedAround) >= min(span, sampleEvery)/2
	if looksAround {
		m.lookedAround = time.Now()
		sample.Server = m.server.advance().Waited
		sample.Tardy = m.tardy.advance().Waited
	}
	lost := max(sample.Unanswered, min(work, sample.Server+sample.Tardy))
	for program, name := range programs {
		if !looksAround && !program.isGate {
			continue
		}
		times := program.advance()
		lost += times.Waited
		if times.Waited > 0 {
			sample.Waited[name] += times.Waited
		}
		slept := span - times.Ran - times.Waited - work
		if program.isGate && len(program.last) > 0 && !times.Awake && slept > span/2 {
			sample.Slept[name] = slept
		}
	}
	sample.Lost = min(span, lost)
	return sample
}

// Losses returns the time that the trial has lost so far.
func (m *Meter) Losses() trace.Losses {
	m.sample(overdue)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.losses
}

// Limit returns a context that ends, with context.DeadlineExceeded as its cause, once the programs have had that long.
func (m *Meter) Limit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	limited, cancel := context.WithCancelCause(ctx)
	began := m.clock.Now()
	go func() {
		for left := limit; left > 0 && clock.Sleep(limited, m.clock, left) == nil; {
			left = m.Losses().Left(limit, began, m.clock.Now())
		}
		cancel(context.DeadlineExceeded)
	}()
	return limited, func() { cancel(nil) }
}

// Starved reports whether a limit that began at the time, and has just run out, was too short for lack of a machine.
func (m *Meter) Starved(limit, began time.Duration) bool {
	return m.Losses().Starved(limit, began, m.clock.Now())
}
