package program

import (
	"time"
)

// QuickBackOff returns the pause before a program that has been restarted so many times is restarted again. It is the
// kubelet's, scaled down.
func QuickBackOff(restarts int) time.Duration {
	return backOff(restarts, 100*time.Millisecond, 2*time.Second)
}

// RealBackOff returns the kubelet's own pause.
func RealBackOff(restarts int) time.Duration { return backOff(restarts, 10*time.Second, 5*time.Minute) }

// backOff is 0 before the first restart, and doubles after the second.
func backOff(restarts int, first, longest time.Duration) time.Duration {
	const enough = 10
	if restarts == 0 {
		return 0
	}
	return min(first<<min(restarts-1, enough), longest)
}
