// Package advice says what each property means and what usually breaks it. The
// TOML files beside this one hold a table for every property that a lab reports:
//
//	["Election Safety"]
//	rule = "At most one server leads in a term."
//	causes = ["votedFor is cleared although the term did not rise."]
//	source = "Raft paper §5.2"
//
// A table named "LAB/PROPERTY" replaces the causes, and whatever else it has, in one lab.
package advice

import (
	"cmp"
	"embed"
	"fmt"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed *.toml
var files embed.FS

// Advice is about one property.
type Advice struct {
	Rule   string   // what should hold, in a sentence
	Causes []string // the commonest first
	Source string   // where to read more
}

// For returns the advice on a property in a lab, which is empty if there is none.
func For(lab, property string) Advice {
	all, _ := load() // this package's test sees to it that the files load
	general, special := all[property], all[lab+"/"+property]
	if special.Causes == nil {
		return general
	}
	return Advice{cmp.Or(special.Rule, general.Rule), special.Causes, cmp.Or(special.Source, general.Source)}
}

var load = sync.OnceValues(func() (map[string]Advice, error) {
	entries, err := files.ReadDir(".")
	if err != nil {
		return nil, err
	}
	all := map[string]Advice{}
	for _, entry := range entries {
		var tables map[string]Advice
		if _, err := toml.DecodeFS(files, entry.Name(), &tables); err != nil {
			return all, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		for property, advice := range tables {
			if _, taken := all[property]; taken {
				return all, fmt.Errorf("%s: another file has advice on %q too", entry.Name(), property)
			}
			all[property] = advice
		}
	}
	return all, nil
})
