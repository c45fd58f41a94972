package input

// Origin is how a document was written in its file.
type Origin struct {
	File string
	// Places holds the position of each value, by its path.
	Places map[string]Position
	// Overridden holds the variables that were given another value than the file's.
	Overridden map[string]bool
	// Templates holds each text that has variables as it was written, by what became of it.
	Templates map[string]string
}
