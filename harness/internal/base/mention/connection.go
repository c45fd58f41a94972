package mention

// Connection returns the subject for a connection that could not be made, or was lost in the middle of a request.
// It is named by the words that clients use for that, and by the further phrases.
func Connection(label string, further ...string) Subject {
	return Subject{Label: label, Phrases: append([]string{
		"connection refused", "connection reset", "unable to connect", "cannot connect", "could not connect", "failed to connect",
		"econnrefused", "econnreset", "connection aborted", "connection broken", "connection closed", "closed connection", "connection lost",
		"server disconnected", "socket hang up", "other side closed", "empty reply from server", "unexpected eof",
	}, further...)}
}
