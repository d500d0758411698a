// Package soak holds the long checks of the references and the simulator together:
// that runs repeat under any conditions, and that fresh seeds find no failure.
// CI runs them small. To run them at the size that docs/performance.md reports:
//
//	go test -tags slow ./internal/soak -v -run Fingerprints -runs 1000
//	go test -tags slow ./internal/soak -v -run FreshSeeds/kvraft -runs 5000 -fresh
package soak
