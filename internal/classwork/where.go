package classwork

// Where returns the files whose paths wanted accepts.
func (f Files) Where(wanted func(file string) bool) Files {
	chosen := Files{}
	for file, content := range f {
		if wanted(file) {
			chosen[file] = content
		}
	}
	return chosen
}
