package pod

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Waits is what a kubelet has made the programs sit out.
type Waits struct {
	mutex sync.Mutex
	// longest holds the longest of each so far.
	longest   map[wait]time.Duration
	slowUntil time.Duration
}

// wait is one kind of wait that the kubelet imposes on a program.
type wait struct{ program, kind string }

// NoteWait records a wait of a program. Of each kind only the longest counts.
func (w *Waits) NoteWait(program, kind string, length time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.longest == nil {
		w.longest = map[wait]time.Duration{}
	}
	key := wait{program, kind}
	w.longest[key] = max(w.longest[key], length)
}

// NoteProbes adds the time that the container's probes may take to let it turn Ready.
func (w *Waits) NoteProbes(program string, c corev1.Container) {
	var seconds int32
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe} {
		if probe != nil {
			seconds += probe.InitialDelaySeconds + probe.PeriodSeconds*probe.SuccessThreshold
		}
	}
	w.NoteWait(program, "probes", time.Duration(seconds)*time.Second)
}

// NoteSlowStart records that a pod will be Pending until that time on the trial's clock.
func (w *Waits) NoteSlowStart(until time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.slowUntil = max(w.slowUntil, until)
}

// SlowUntil returns when the last slow start ends, or 0 if there has been none.
func (w *Waits) SlowUntil() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.slowUntil
}

// Unavoidable returns how long the pods may have to wait for the kubelet's probes and back-offs, one after another.
func (w *Waits) Unavoidable() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var sum time.Duration
	for _, length := range w.longest {
		sum += length
	}
	return sum
}
