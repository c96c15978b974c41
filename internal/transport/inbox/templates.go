package inbox

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"path"
	"strings"
	"sync"
	"time"
)

// parsedByZone is filled on first use, since most runs of the program show no page.
var parsedByZone sync.Map

// templates are the pages, showing times in a zone. No zone means UTC.
func templates(zone *time.Location) map[string]*template.Template {
	zone = cmp.Or(zone, time.UTC)
	once, _ := parsedByZone.LoadOrStore(zone.String(), sync.OnceValue(func() map[string]*template.Template { return parseTemplates(zone) }))
	return once.(func() map[string]*template.Template)()
}

// parseTemplates takes a file that defines "main" for a page, and every other for parts that all pages share.
func parseTemplates(zone *time.Location) map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(figures{zone}.functions()).Funcs(template.FuncMap{
		"text": text, "fields": fields, "changes": changes, "recordChanges": recordChanges, "share": share, "subject": subject, "countShare": countShare,
		"short": short, "span": span, "count": count, "percent": percent, "sentenceCase": sentenceCase,
		"words": strings.Fields, "mandateTone": mandateTone,
		"add":      func(a, b int) int { return a + b },
		"embedded": embedded,
	}).Parse(""))
	pages := map[string]string{}
	for _, name := range embedded("templates/*.html") {
		source, _ := files.ReadFile(name) // an embedded file can always be read
		if bytes.Contains(source, []byte(`{{define "main"}}`)) {
			pages[strings.TrimSuffix(path.Base(name), ".html")] = name
		} else {
			template.Must(shared.ParseFS(files, name))
		}
	}
	parsed := map[string]*template.Template{}
	for page, name := range pages {
		parsed[page] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return parsed
}

func short(id string) string { return fmt.Sprintf("%.8s", id) }

// span is the time between two moments, rounded down to its largest unit.
func span(from, to time.Time) string {
	switch d := to.Sub(from); {
	case d < time.Minute:
		return "<1 min"
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d hours", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	}
}

// count fits a number into a badge.
func count(n int) string {
	switch {
	case n == 0:
		return ""
	case n > 99:
		return "99+"
	}
	return fmt.Sprint(n)
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*min(max(share, 0), 1)) }

// sentenceCase turns one of the service's own codes into words.
func sentenceCase(code any) string {
	words := strings.ReplaceAll(strings.ToLower(fmt.Sprint(code)), "_", " ")
	first := min(1, len(words))
	return strings.ToUpper(words[:first]) + words[first:]
}
