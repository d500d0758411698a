package runner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
)

// Replacements hold the content of files, by their slash-separated paths from the
// module's root. nil stands for a file that is left out of the build.
type Replacements = map[string][]byte

// overlay returns a file for -overlay: the patch, with the package's replacements added.
func (p *Package) overlay() (string, error) {
	if len(p.options.Replace) == 0 {
		return p.runner.tools.overlay, nil
	}
	var index struct{ Replace map[string]string }
	text, err := os.ReadFile(p.runner.tools.overlay)
	if err != nil {
		return "", err
	}
	if err := json.Unmarshal(text, &index); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(p.runner.session, "overlay-")
	if err != nil {
		return "", err
	}
	for file, content := range p.options.Replace {
		substitute := ""
		if content != nil {
			substitute = filepath.Join(folder, strconv.Itoa(len(index.Replace))+"-"+filepath.Base(file))
			if err := os.WriteFile(substitute, content, 0o644); err != nil {
				return "", err
			}
		}
		index.Replace[filepath.Join(p.Root(), file)] = substitute
	}
	if text, err = json.Marshal(index); err != nil {
		return "", err
	}
	name := filepath.Join(folder, "overlay.json")
	return name, os.WriteFile(name, text, 0o644)
}
