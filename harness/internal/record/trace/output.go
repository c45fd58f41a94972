package trace

// Output returns the lines that a program has printed, and the event of each.
func Output(events []Event, program string) (lines []string, printed []*Event) {
	for i := range events {
		if events[i].Type == Log && events[i].Program == program {
			lines, printed = append(lines, events[i].Message), append(printed, &events[i])
		}
	}
	return lines, printed
}
