package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// wait is one kind of wait that the kubelet imposes on a program.
type wait struct{ program, kind string }

func (k *Kubelet) noteWait(program, kind string, length time.Duration) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	key := wait{program, kind}
	k.waits[key] = max(k.waits[key], length)
}

func (k *Kubelet) noteProbes(program string, probes ...*corev1.Probe) {
	var sum time.Duration
	for _, probe := range probes {
		if probe != nil {
			sum += seconds(probe.InitialDelaySeconds + probe.PeriodSeconds*probe.SuccessThreshold)
		}
	}
	k.noteWait(program, "probes", sum)
}

// Unavoidable returns how long the pods may have to wait for the kubelet's probes and back-offs, one after another.
// It is 0 for a nil kubelet.
func (k *Kubelet) Unavoidable() time.Duration {
	if k == nil {
		return 0
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	var sum time.Duration
	for _, length := range k.waits {
		sum += length
	}
	return sum
}
