package view

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTextCannotBecomeMarkup(t *testing.T) {
	const markup = "</title></script><img src=x>"
	var page strings.Builder
	files := fstest.MapFS{"main.js": {Data: []byte("// </script><img src=x>")}}
	if err := (Page{Title: markup, Name: "app", Files: files, Data: markup}).Write(&page); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(page.String(), "<img") {
		t.Errorf("the page holds an element that was given as text:\n%s", &page)
	}
}
