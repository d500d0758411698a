package mutants

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

const root = "../.."

func loadSuite(t *testing.T) *Suite {
	t.Helper()
	suite, err := Load(os.DirFS(root))
	if err != nil {
		t.Fatal(err)
	}
	if len(suite.Patches) == 0 {
		t.Fatal("found no patches")
	}
	return suite
}

func TestPatchesFit(t *testing.T) {
	suite := loadSuite(t)
	for _, patch := range suite.Patches {
		if _, err := suite.Changes(patch); err != nil {
			t.Error(err)
		}
	}
}

// smallTree returns a course of one lab, with these files in the lab's folder of patches.
func smallTree(patches map[string]string) fstest.MapFS {
	tree := fstest.MapFS{
		"raftlab.toml": {Data: []byte(`format = 1
extra_dir = "extra"
[[lab]]
name = "queue"
dir = "queue"
title = "Queue"
text = "queue/README.md"
[[lab.part]]
test = "TestOrder"
title = "Order"
points = 1
`)},
		"queue/queue.go": {Data: []byte("package queue\r\none\r\ntwo\r\nthree\r\ntwo\r\n")},
	}
	for name, text := range patches {
		tree[Dir+"/queue/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func TestPatchGoesOnTopOfThoseThatItNames(t *testing.T) {
	suite, err := Load(smallTree(map[string]string{
		"a.patch": "A.\r\nPasses: TestOrder\r\n\r\n@@ queue/queue.go\r\n-one\r\n+1\r\n",
		"b.patch": "B.\nFails: TestOrder/Two\nProperty: Order | Progress\nWith: a\n\n@@ queue/queue.go\n 1\n-two\n+2\n",
	}))
	if err != nil {
		t.Fatal(err)
	}
	changes, err := suite.Changes(suite.Patches[1])
	if got, want := string(changes["queue/queue.go"]), "package queue\n1\n2\nthree\ntwo\n"; err != nil || got != want {
		t.Errorf("got %q, error %v; want %q", got, err, want)
	}
}

func TestBadPatchIsRefused(t *testing.T) {
	const legal = "A.\nPasses: TestOrder\n"
	for want, text := range map[string]string{
		"needs a Fails or a Passes": "Fails: TestOrder\n",
		"needs a Property":          "A.\nFails: TestOrder\n",
		"none of the headers":       legal + "Fail: TestOrder\n",
		"no part TestOther":         "A.\nPasses: TestOther\n",
		"none of -, + and space":    legal + "\n@@ queue/queue.go\none\n",
		"0 times":                   legal + "\n@@ queue/queue.go\n-four\n",
		"2 times":                   legal + "\n@@ queue/queue.go\n-two\n",
		"queue/other.go":            legal + "\n@@ queue/other.go\n-two\n",
		"no patch":                  legal + "With: other\n",
	} {
		suite, err := Load(smallTree(map[string]string{"a.patch": text}))
		if err == nil {
			_, err = suite.Changes(suite.Patches[0])
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want one that says %q", text, err, want)
		}
	}
}
