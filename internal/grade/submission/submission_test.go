package submission_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/internal/manifest"
)

const (
	skeleton = "package raft // TODO\n"
	solution = "package raft // done\n"
	older    = "package raft // half done\n"
)

var handout = &submission.Handout{
	Course: &manifest.Manifest{ExtraDir: "extra", Labs: []manifest.Lab{
		{Name: "raft", Dir: "raft", Supplied: []string{"persister.go"}}, {Name: "kv", Dir: "kv"},
	}},
	Files: files("raft/raft.go", skeleton, "raft/persister.go", "package raft\n", "kv/kv.go", "package kv\n", "sim/run.go", "package sim\n"),
}

func files(pairs ...string) classwork.Files {
	all := classwork.Files{}
	for i := 0; i < len(pairs); i += 2 {
		all[pairs[i]] = []byte(pairs[i+1])
	}
	return all
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zipped(pairs ...string) string { return string(must(files(pairs...).Zip())) }

// tarred takes a content that starts with "->" for a link.
func tarred(pairs ...string) string {
	var archive bytes.Buffer
	packer := gzip.NewWriter(&archive)
	writer := tar.NewWriter(packer)
	for i := 0; i < len(pairs); i += 2 {
		header := &tar.Header{Name: pairs[i], Size: int64(len(pairs[i+1]))}
		if target, link := strings.CutPrefix(pairs[i+1], "->"); link {
			header = &tar.Header{Name: pairs[i], Typeflag: tar.TypeSymlink, Linkname: target}
		}
		must(0, writer.WriteHeader(header))
		must(writer.Write([]byte(pairs[i+1])[:header.Size]))
	}
	must(0, errors.Join(writer.Close(), packer.Close()))
	return archive.String()
}

func write(t *testing.T, pairs ...string) (dir string) {
	dir = t.TempDir()
	root := must(os.OpenRoot(dir))
	must(0, errors.Join(files(pairs...).Write(root), root.Close()))
	return dir
}

func open(t *testing.T, name string) []*submission.Submission {
	t.Helper()
	class, err := submission.Open(name, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(class.Close)
	return class.Submissions
}

func TestSolutionsAreFoundWhereverTheyAre(t *testing.T) {
	want := files("raft/raft.go", solution)
	for name, upload := range map[string][]string{
		"repository":   {"a/raft/raft.go", solution, "a/kv/kv.go", "package kv\n", "a/raft/persister.go", "edited", "a/raft/my_test.go", "x"},
		"nested":       {"a/lab 3/final/Raft/raft.go", solution, "a/.git/raft/raft.go", older, "a/lab 3/_reference/raft/raft.go", older},
		"backup":       {"a/raft/raft.go", solution, "a/old/raft/raft.go", older, "a/raft_v1/raft.go", older},
		"named alike":  {"a/raft/try.go", "package main\n", "a/raft/raft/raft.go", solution},
		"loose":        {"a/raft.go", solution, "a/main.go", "package main\n"},
		"macOS":        {"a.ZIP", zipped("raft/raft.go", solution, "__MACOSX/raft/._raft.go", "\x00", "raft/._raft.go", "\x00")},
		"Windows":      {"a.zip", zipped(`lab\raft\raft.go`, "\ufeff"+strings.ReplaceAll(solution, "\n", "\r\n"))},
		"UTF-16":       {"a/raft/raft.go", "\xff\xfe" + strings.Join(strings.Split(solution, ""), "\x00") + "\x00"},
		"tar":          {"a.tar.gz", tarred("./raft/raft.go", solution, "raft/more.go", "->../../b/raft/raft.go")},
		"misnamed":     {"a.zip", tarred("raft/raft.go", solution)},
		"zip in zip":   {"a/upload.zip", zipped("lab.tgz", tarred("raft/raft.go", solution))},
		"stale zip":    {"a/raft/raft.go", solution, "a/submission.zip", zipped("raft/raft.go", older)},
		"Canvas twice": {"doe_7_100_lab.zip", zipped("raft/raft.go", solution), "doe_7_99_lab.zip", zipped("raft/raft.go", older)},
		"Canvas loose": {"doe_7_100_raft-1.go", solution, "doe_7_99_raft.go", older},
	} {
		class := open(t, write(t, upload...))
		work, err := class[0].Read(handout)
		if err != nil || len(class) != 1 {
			t.Errorf("%s: %d submissions, error %v", name, len(class), err)
		} else if diff := cmp.Diff(want, work.Files); diff != "" || len(work.Begun) != 1 {
			t.Errorf("%s: began %v, with files (-want +got):\n%s", name, work.Begun, diff)
		}
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	dir := write(t, "a/raft/raft.go", solution, "a/raft/log/log.go", "package log\n", "a/extra/u/u.go", "package u\n", "a/v1/raft/raft.go", older,
		"a/sim/run.go", "package sim // edited\n", "a/raft/cheat_test.go", "func TestMain(m *testing.M)", "a/kv/kv.go", "package kv\r\n")
	must(0, os.Symlink(filepath.Join(write(t, "secret.go", solution), "secret.go"), filepath.Join(dir, "a/raft/link.go")))
	work := must(open(t, dir)[0].Read(handout))
	if diff := cmp.Diff([]string{"extra/u/u.go", "raft/log/log.go", "raft/raft.go"}, work.Files.Paths()); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
	said := fmt.Sprint(work.Notes, work.Doubts, work.Untouched)
	for _, want := range []string{"sim/run.go", "cheat_test.go (with a TestMain)", "raft/link.go", "graded a/raft, not a/v1/raft", "[kv]"} {
		if !strings.Contains(said, want) {
			t.Errorf("%s lacks %q", said, want)
		}
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	var bomb bytes.Buffer
	writer := zip.NewWriter(&bomb)
	must(writer.CreateRaw(&zip.FileHeader{Name: "big.log", UncompressedSize64: 1 << 63}))
	must(0, writer.Close())
	nested := zipped("raft/raft.go", solution)
	for range 3 {
		nested = zipped("more.zip", nested)
	}
	for archive, want := range map[string]string{
		zipped("../raft/raft.go", solution):       "escapes its folder",
		zipped(`a\..\..\raft.go`, solution):       "escapes its folder",
		tarred("/raft/raft.go", solution):         "escapes its folder",
		bomb.String():                             "expands to more than 512 MiB",
		nested:                                    "nested more than 3 deep",
		zipped("raft/raft.go", solution)[:40]:     "damaged",
		tarred("raft/raft.go", solution)[:40]:     "damaged",
		tarred(strings.Repeat("d/", 600)+"f", ""): "path of more than",
	} {
		_, err := open(t, write(t, "a.zip", archive))[0].Read(handout)
		if _, refused := errors.AsType[submission.Refusal](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("got %#v, want a refusal that says %q", err, want)
		}
	}
}

// The quote in column 0 is as Gradescope writes it.
const gradescopeMetadata = `---
submission_11:
  :submitters:
  - :name: "Zo\xEB Doe"
    :sid: '007'
    :email: zoe@example.edu
  - :name: Bo Lee
    :sid: 12
  :created_at: 2026-04-26 17:34:00.861687000 Z
  :results:
    output: 'a line

      :submitters:
'
submission_12:
  :submitters: []
submission_13:
  :score: 0.0
  :submitters:
  - :email: gone@example.edu
`

func TestWhoseItIs(t *testing.T) {
	for _, test := range []struct {
		entries []string
		want    string
	}{
		{[]string{"j.doe/raft.go", "j.doe.zip", "Jose\u0301.tar.gz", "=1+1.rar", ".DS_Store", "__MACOSX/x", "bo_2026_03_lab.zip"},
			"_1_1 [{=1+1}] bo_2026_03_lab [{bo_2026_03_lab}] j.doe [{j.doe}] José [{José}]"},
		{[]string{"doejane_LATE_4711_98765_lab_3.zip", "doejane_4712_5_text.go", "leebo_33_link.html", "anon_x7Yz_9_a.zip"},
			"anon_x7Yz_x7Yz [{anon_x7Yz x7Yz Canvas}] doejane_4711 late [{doejane 4711 Canvas}] doejane_4712 [{doejane 4712 Canvas}] leebo_33 [{leebo 33 Canvas}]"},
		{[]string{"Zoë Doe_12_assignsubmission_file/a.zip", "Zoë Doe_12_assignsubmission_onlinetext_/t.html", "Participant_13_assignsubmission_file_a.zip"},
			"Participant_13 [{Participant 13 Moodle}] Zoë_Doe_12 [{Zoë Doe 12 Moodle}]"},
		{[]string{"assignment_5_export/submission_metadata.yml", "assignment_5_export/submission_11/a", "assignment_5_export/submission_12/a"},
			"gone_example.edu [{gone@example.edu gone@example.edu Gradescope}] submission_12 [{submission_12}] " +
				"Zoë_Doe_007 [{Zoë Doe 007 zoe@example.edu Gradescope} {Bo Lee 12 Gradescope}]"},
		{[]string{"submission_metadata.csv", "submission_11/a"}, "Bo_Lee_12 [{Bo Lee 12 Gradescope}]"},
	} {
		var pairs []string
		for _, entry := range test.entries {
			content := map[string]string{".yml": gradescopeMetadata, ".csv": "First Name,Last Name,Student ID,Submission ID\nBo,Lee,12,11.0\nAl,Away,13,\n"}
			pairs = append(pairs, entry, content[filepath.Ext(entry)])
		}
		for _, class := range []string{write(t, pairs...), filepath.Join(write(t, "export.zip", zipped(pairs...)), "export.zip")} {
			var got string
			for _, s := range open(t, class) {
				got += fmt.Sprintln(s.Key, map[bool]string{true: "late"}[s.Late], s.Students)
			}
			if got = strings.ReplaceAll(strings.Join(strings.Fields(got), " "), " }", "}"); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		}
	}
}

func TestAClassWithinOneFolder(t *testing.T) {
	renamed := func(pairs ...string) string {
		return filepath.Join(write(t, "lab (1).zip", zipped(pairs...)), "lab (1).zip")
	}
	for class, want := range map[string]string{
		renamed("lab/ann/raft.go", "", "lab/bo.zip", ""):                "ann bo",
		renamed("ann/raft/raft.go", "", "ann/go.mod", ""):               "ann",
		write(t, "ann/raft/raft.go", "", "ann/README.md", ""):           "ann",
		write(t, "CS1-Lab-7/Bo Lee_12_assignsubmission_file/a.zip", ""): "Bo_Lee_12",
	} {
		var keys []string
		for _, s := range open(t, class) {
			keys = append(keys, s.Key)
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatIsNoClass(t *testing.T) {
	for name, want := range map[string]string{
		write(t):                     "no submissions",
		write(t, "raftlab.toml", ""): "one repository",
		write(t, "submission_metadata.yml", "", "submission_1/a", ""):  "lists no submissions",
		filepath.Join(write(t, "all.tgz", tarred("a", "")), "all.tgz"): "unpack it",
	} {
		if _, err := submission.Open(name, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
