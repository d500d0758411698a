version: "2"
run:
  build-tags: [slow]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    errcheck:
      # Nothing useful can be done when printing to the user fails.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
