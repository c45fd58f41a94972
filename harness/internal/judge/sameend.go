package judge

// sameEnd finds objects that do not end up as they do after a clean run.
func sameEnd(h *history, o *opinion) {
	for _, difference := range h.end().Differences {
		if !h.excusedGate {
			o.findf("%s", difference)
		}
	}
}
