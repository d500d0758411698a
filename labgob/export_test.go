package labgob

// Forget empties the caches, as in a new process. Registrations stay.
func Forget() {
	unnamedSendTypes.clear()
	namedSendTypes.clear()
	batches.clear()
	definitions.clear()
	warningsGiven.clear()
}
