package manifest

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
)

// maxHiddenSeeds keeps a slip of the finger from costing a night.
const maxHiddenSeeds = 1000

// Grading is how solutions are scored. Students see it too.
type Grading struct {
	// HiddenSeeds is how many seeds of each scenario the grader adds to those
	// that check runs.
	HiddenSeeds int `toml:"hidden_seeds"`
	// PartialCredit is the share of a failing part's points, from 0 to 1, that
	// is divided among its scenarios.
	PartialCredit float64 `toml:"partial_credit"`
	// Libraries lists the folders of the staff's packages that solutions may import.
	Libraries []string `toml:"libraries"`
	// Imports lists other modules' packages that they may, and further standard ones.
	Imports []string `toml:"imports"`
}

func (g Grading) validate() error {
	switch {
	case g.HiddenSeeds < 0 || g.HiddenSeeds > maxHiddenSeeds:
		return fmt.Errorf("grading.hidden_seeds is %d, and must be from 0 to %d", g.HiddenSeeds, maxHiddenSeeds)
	case !(g.PartialCredit >= 0 && g.PartialCredit <= 1):
		return fmt.Errorf("grading.partial_credit is %v, and must be from 0 to 1", g.PartialCredit)
	}
	return errors.Join(checkPaths("grading.libraries", g.Libraries...), checkPaths("grading.imports", g.Imports...))
}

// Earned returns, to two decimals, what part is worth if so many of its
// scenarios pass.
func (g Grading) Earned(part Part, passed, scenarios int) float64 {
	switch passed {
	case 0:
		return 0
	case scenarios:
		return float64(part.Points)
	}
	return Round(float64(part.Points) * g.PartialCredit * float64(passed) / float64(scenarios))
}

// Round rounds points to two decimals.
func Round(points float64) float64 { return math.Round(points*100) / 100 }

// Owns reports whether file is a student's: part of the solution to some lab, or
// of a package in ExtraDir.
func (m *Manifest) Owns(file string) bool {
	extra := Lab{Dir: m.ExtraDir}
	return extra.Owns(file) || slices.ContainsFunc(m.Labs, func(lab Lab) bool { return lab.Owns(file) })
}

// OwnsPackage reports whether the folder dir is one where students write.
func (m *Manifest) OwnsPackage(dir string) bool { return m.Owns(path.Join(dir, "any.go")) }
