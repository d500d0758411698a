// Package view holds what the timeline and the classroom demo share in the
// browser, and makes one offline HTML file of either.
package view

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"path"
	"strings"
)

//go:embed web
var shared embed.FS

// A Page is an application and its data.
type Page struct {
	Title string
	// Files holds the application's modules and style sheets. Modules import each
	// other as "NAME/file.js" and this package's as "view/file.js". main.js starts.
	Name  string
	Files fs.FS
	// Data is what pageData of view/dom.js returns, by way of JSON.
	Data any
	// Live lets the page talk to the server that it came from. It can reach no other.
	Live bool
}

const skeleton = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
<script type="importmap">%s</script>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="page-data">%s</script>
<script type="module">%s</script>
</body>
</html>
`

// Write writes the page as one file. An import map holds the modules as they are,
// so no build step is needed.
func (p Page) Write(w io.Writer) error {
	b := bundle{Imports: map[string]string{}}
	if err := b.add("view", shared, "web"); err != nil {
		return err
	}
	if err := b.add(p.Name, p.Files, "."); err != nil {
		return err
	}
	imports, err := json.Marshal(b)
	if err != nil {
		return err
	}
	data, err := json.Marshal(p.Data) // escapes "<", so no text can end the script element
	if err != nil {
		return err
	}
	start := fmt.Sprintf("import %q;", p.Name+"/main.js")
	policy := fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'unsafe-inline'; script-src data: %s %s",
		allow(string(imports)), allow(start))
	if p.Live {
		policy += "; connect-src 'self'"
	}
	_, err = fmt.Fprintf(w, skeleton, policy, html.EscapeString(p.Title), b.style.String(), imports, data, start)
	return err
}

// A bundle's JSON is an import map.
type bundle struct {
	Imports map[string]string `json:"imports"`
	style   strings.Builder
}

func (b *bundle) add(name string, files fs.FS, dir string) error {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		text, err := fs.ReadFile(files, path.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		switch module := name + "/" + entry.Name(); path.Ext(module) {
		case ".css":
			b.style.Write(text)
		case ".js":
			text = fmt.Appendf(text, "\n//# sourceURL=%s", module)
			b.Imports[module] = "data:text/javascript;charset=utf-8;base64," + base64.StdEncoding.EncodeToString(text)
		}
	}
	return nil
}

// allow returns what a content security policy takes to run one inline script.
func allow(script string) string {
	sum := sha256.Sum256([]byte(script))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
