package program

import (
	"cmp"
	"time"
)

// StockBackOff is the longest pause between two restarts under a kubelet with its default settings.
const StockBackOff = 5 * time.Minute

// BackOff returns the pause before a program that has been restarted so many times is restarted again. As a kubelet's
// does, it is 0 before the first restart, and then doubles up to the longest, which by default is the second that a
// kubelet can be set to.
func BackOff(restarts int, longest time.Duration) time.Duration {
	const enough = 10
	if restarts == 0 {
		return 0
	}
	longest = cmp.Or(longest, time.Second)
	return min(min(longest/10, 10*time.Second)<<min(restarts-1, enough), longest)
}
