package classwork

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"time"
)

// Zip returns the files as an archive. Scripts in it are executable.
func (f Files) Zip() ([]byte, error) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, file := range f.Paths() {
		header := &zip.FileHeader{Name: file, Method: zip.Deflate, Modified: time.Now()}
		mode := fs.FileMode(0o644)
		if bytes.HasPrefix(f[file], []byte("#!")) {
			mode = 0o755
		}
		header.SetMode(mode)
		entry, err := writer.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f[file]); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}
