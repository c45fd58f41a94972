// Package turns merges lists so that none has to wait until another is used up.
package turns

// Take returns the first item of each list, then the second of each, and so on.
func Take[T any](lists ...[]T) []T {
	var all []T
	for turn, before := 0, -1; len(all) > before; turn++ {
		before = len(all)
		for _, list := range lists {
			if turn < len(list) {
				all = append(all, list[turn])
			}
		}
	}
	return all
}
