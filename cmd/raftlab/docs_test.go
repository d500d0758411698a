package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"
)

var repository = os.DirFS("../..")

func eachPage(t *testing.T, check func(page, text string)) {
	for _, pattern := range []string{"*.md", "*/*.md"} {
		pages, _ := fs.Glob(repository, pattern) // the pattern is valid
		for _, page := range pages {
			text, err := fs.ReadFile(repository, page)
			if err != nil {
				t.Fatal(err)
			}
			check(page, string(text))
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	eachPage(t, func(page, text string) {
		dir := path.Dir(page)
		if page == "docs/students.md" {
			dir = "." // it is the handout's README
		}
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := fs.Stat(repository, path.Join(dir, match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	})
}

func TestCommandsInTheDocsExist(t *testing.T) {
	command := regexp.MustCompile("(?m)(?:go tool |^|`)raftlab ([a-z-]+)([^`#|&\n]*)")
	flag := regexp.MustCompile(`--[a-z-]+`)
	helps := map[string]string{}
	eachPage(t, func(page, text string) {
		for _, match := range command.FindAllStringSubmatch(text, -1) {
			name := match[1]
			if _, asked := helps[name]; !asked {
				helps[name] = helpOf(name)
			}
			if !strings.Contains(helps[name], "raftlab "+name) {
				t.Errorf("%s shows %q, which is no command", page, match[0])
			}
			for _, option := range flag.FindAllString(match[2], -1) {
				if !strings.Contains(helps[name], option) {
					t.Errorf("%s shows %q, but the help has no %s", page, match[0], option)
				}
			}
		}
	})
}

// helpOf returns what the staff's command, or else the students', says of a subcommand.
func helpOf(name string) string {
	for _, program := range []string{"raftlab", "student"} {
		if help, err := exec.Command(program, name, "--help").Output(); err == nil {
			return string(help)
		}
	}
	return ""
}
