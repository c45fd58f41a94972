package kubelet

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// waits holds the longest wait of each kind that the kubelet has imposed on each program.
type waits struct {
	mutex   sync.Mutex
	longest map[wait]time.Duration
}

type wait struct{ program, kind string }

func (w *waits) note(program, kind string, length time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.longest == nil {
		w.longest = map[wait]time.Duration{}
	}
	key := wait{program, kind}
	w.longest[key] = max(w.longest[key], length)
}

func (w *waits) noteProbes(program string, probes ...*corev1.Probe) {
	var sum time.Duration
	for _, probe := range probes {
		if probe != nil {
			sum += seconds(probe.InitialDelaySeconds + probe.PeriodSeconds*probe.SuccessThreshold)
		}
	}
	w.note(program, "probes", sum)
}

// Unavoidable returns how long the pods may have to wait for the kubelet's probes and back-offs, one after another.
// It is 0 for a nil kubelet.
func (k *Kubelet) Unavoidable() time.Duration {
	if k == nil {
		return 0
	}
	k.waits.mutex.Lock()
	defer k.waits.mutex.Unlock()
	var sum time.Duration
	for _, length := range k.waits.longest {
		sum += length
	}
	return sum
}
