package view

// Theme returns the style sheet of every [Page], for pages that run no script.
func Theme() string {
	css, _ := shared.ReadFile("web/theme.css") // it is embedded
	return string(css)
}
