package inbox

import (
	"bytes"
	"io/fs"
	"net/http"
	"time"
)

// embedded lists the embedded files that match a pattern, in order of name.
func embedded(pattern string) []string {
	names, _ := fs.Glob(files, pattern) // fails only on a malformed pattern
	return names
}

// serveStatic serves each file in static, and all of the style sheets as one,
// with inbox.css first so that the others can refine it.
func serveStatic(mux *http.ServeMux) {
	for _, name := range embedded("static/*") {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, name) })
	}
	const base = "static/inbox.css"
	styles, _ := files.ReadFile(base) // an embedded file can always be read
	for _, name := range embedded("static/*.css") {
		if name != base {
			sheet, _ := files.ReadFile(name)
			styles = append(styles, sheet...)
		}
	}
	mux.HandleFunc("GET /static/all.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "all.css", time.Time{}, bytes.NewReader(styles))
	})
}
