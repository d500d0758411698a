package classwork_test

import (
	"testing"
	"testing/fstest"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
)

func TestProgress(t *testing.T) {
	const skeleton = "package lab\n\ntype Msg struct{ Valid bool }\n\nfunc F() {\n\t// Set Valid.\n}\n"
	first, second := manifest.Part{}, manifest.Part{Uses: []string{"Valid"}}
	lab := manifest.Lab{Name: "lab", Dir: "lab"}
	record := classwork.NewRecord()
	record.Labs["lab"] = classwork.Release{Skeleton: classwork.Files{"lab/lab.go": []byte(skeleton)}.Digests()}
	recordText, err := record.Encode()
	if err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		name, file, text string
		first, second    bool
	}{
		{"untouched", "lab/lab.go", skeleton, false, false},
		{"with notes", "lab/notes.md", "Valid", false, false},
		{"edited", "lab/lab.go", skeleton + "func G() {}\n", true, false},
		{"with a new file", "lab/more.go", "package lab\nfunc G() any { return Msg{Valid: true} }", true, true},
		{"with a syntax error", "lab/more.go", "package", true, true},
		{"without a record", classwork.RecordFile, "", true, false},
	} {
		tree := fstest.MapFS{"lab/lab.go": {Data: []byte(skeleton)}, classwork.RecordFile: {Data: recordText}}
		tree[c.file] = &fstest.MapFile{Data: []byte(c.text)}
		progress := classwork.ProgressOf(tree, lab)
		if first, second := progress.Attempted(first), progress.Attempted(second); first != c.first || second != c.second {
			t.Errorf("%s: attempted %v and %v, want %v and %v", c.name, first, second, c.first, c.second)
		}
	}
}
