package classwork

import (
	"encoding/json"
	"fmt"
	"io/fs"
)

const (
	// RecordFile is where a students' repository keeps its [Record].
	RecordFile = "handout.json"
	// ReferenceDir holds the reference solutions that staff have released,
	// each under its lab's folder name. The go command passes over it.
	ReferenceDir = "_reference"

	recordFormat = 1
)

// A Record says what the staff wrote into a students' repository, so that a
// later handout can tell their files from the student's.
type Record struct {
	Format int `json:"format"`
	// Staff holds the [Digest] of each of the staff's files as last written.
	Staff map[string]string `json:"staff"`
	// Labs holds the labs released so far, by name.
	Labs map[string]Release `json:"labs"`
	// Imported is set if the repository was written around a solution to another course.
	Imported bool `json:"imported,omitempty"`
}

// A Release says how one lab was handed out.
type Release struct {
	// Skeleton holds the [Digest] of each file of the skeleton as first written.
	Skeleton map[string]string `json:"skeleton"`
	// Reference is set once the lab's reference solution is in [ReferenceDir].
	Reference bool `json:"reference,omitempty"`
}

// NewRecord returns the record of a folder into which nothing has been written.
func NewRecord() *Record {
	return &Record{Format: recordFormat, Staff: map[string]string{}, Labs: map[string]Release{}}
}

// ReadRecord reads tree's record. The error is [fs.ErrNotExist] if tree is not
// a students' repository.
func ReadRecord(tree fs.FS) (*Record, error) {
	text, err := fs.ReadFile(tree, RecordFile)
	if err != nil {
		return nil, err
	}
	var record Record
	if err := json.Unmarshal(text, &record); err != nil {
		return nil, fmt.Errorf("%s is damaged; restore it from version control: %w", RecordFile, err)
	}
	if record.Format != recordFormat {
		return nil, fmt.Errorf("%s has format %d, and this raftlab reads format %d", RecordFile, record.Format, recordFormat)
	}
	return &record, nil
}

// IsImport reports whether tree's record says that it is [Record.Imported].
func IsImport(tree fs.FS) bool {
	record, err := ReadRecord(tree)
	return err == nil && record.Imported
}

// Encode returns the text of the record's file.
func (r *Record) Encode() ([]byte, error) {
	text, err := json.MarshalIndent(r, "", "  ")
	return append(text, '\n'), err
}
