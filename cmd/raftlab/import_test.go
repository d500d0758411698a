//go:build slow

package main

import "testing"

// Each import compiles the real labs in a new folder.
func TestImport(t *testing.T) { runScripts(t, "testdata/slow") }
