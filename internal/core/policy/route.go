package policy

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const maxRenderedURL = 8000 // bytes; what HTTP asks every server to accept

// route is where one tool's orders go.
type route struct {
	// target has the destination's URL, to which path is yet to be added.
	target events.Target
	path   string
}

var (
	pathArgument = regexp.MustCompile(`\{args\.([A-Za-z0-9_-]+)\}`)
	plainPath    = regexp.MustCompile(`^([-A-Za-z0-9._~!$&'()*+,;=:@/]|%[0-9A-Fa-f]{2})*$`)
)

func (r *reader) route(n *node) route {
	name := r.text(n)
	d, found := r.policy.destinations[name]
	if !found {
		r.fail(n, "there is no destination %.60q; %s", name, suggest(name, slices.Collect(maps.Keys(r.policy.destinations))))
	}
	return route{target: d.target}
}

func (r *reader) method(n *node) string {
	method := r.text(n)
	if !httpToken(method) {
		r.fail(n, "%.60q is not an HTTP method; write one word, such as POST or PUT", method)
	}
	return strings.ToUpper(method)
}

func (r *reader) path(n *node, t *tool) {
	path := "/" + strings.TrimPrefix(r.text(n), "/")
	// The stand-in is no hex digit, so a value can never complete a % escape.
	outline := strings.ReplaceAll(pathArgument.ReplaceAllString(path, "x"), orderPlaceholder, "x")
	r.checkPath(n, path, outline, "a path's placeholders are {order} and {args.NAME}, for a top-level argument; use fill to work out any other value")
	t.route.path, t.route.target.InPath = path, r.namesIn(n, path, t)
}

// checkPath takes the path's outline too, in which each placeholder is a letter.
func (r *reader) checkPath(n *node, path, outline, placeholders string) {
	switch {
	case strings.Contains(path, "${") || strings.ContainsAny(path, "?#"):
		r.fail(n, "a path holds no secret, query or #; put a secret or a query in the destination's url")
	case strings.ContainsAny(outline, "{}"):
		r.fail(n, "%s", placeholders)
	case !plainPath.MatchString(outline) || len(path) > maxURLBytes:
		r.fail(n, "this is not a path; keep it within 2,048 bytes and percent-escape its special characters, as in /a%%20b")
	case slices.ContainsFunc(strings.Split(strings.TrimSuffix(outline, "/"), "/")[1:], isVoidSegment):
		r.fail(n, `a part of the path is empty, "." or ".."; write only what follows the destination's url`)
	}
}

func (r *reader) namesIn(n *node, path string, t *tool) []string {
	var names []string
	for _, found := range pathArgument.FindAllStringSubmatch(path, -1) {
		if slices.Contains(t.private, found[1]) {
			r.fail(n, "%s is private, and a path stays in the log; take it out of one or the other", found[1])
		}
		if i := slices.IndexFunc(t.fills, func(f fill) bool { return f.name == found[1] }); i < 0 {
			r.requireArgument(n, t, found[1])
		} else if t.fills[i].unsent {
			r.fail(n, "%s has send: false, and a path is sent; remove one or the other", found[1])
		}
		names = append(names, found[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isVoidSegment reports whether a server could drop a segment, or the one
// before it. Some ignore what follows a semicolon.
func isVoidSegment(segment string) bool {
	segment, _, _ = strings.Cut(segment, ";")
	plain, err := url.PathUnescape(segment)
	return err != nil || plain == "" || plain == "." || plain == ".."
}

// targetFor renders the URL, and makes sure that the arguments can be sent exactly.
func (r route) targetFor(arguments events.JSON, i *Intent) (events.Target, error) {
	target := r.target
	if err := checkRoomForID(target, arguments, i); err != nil {
		return target, err
	}
	if r.path == "" && !sendsForm(target) {
		return target, nil
	}
	members, err := decodeObject(arguments)
	if err != nil {
		return target, err
	}
	if r.path != "" {
		if target.URL, err = r.render(members); err != nil {
			return target, err
		}
	}
	if sendsForm(target) {
		err = checkForm(target, members, i)
	}
	return target, err
}

func (r route) render(arguments map[string]any) (string, error) {
	segments := strings.Split(r.path, "/")
	for i, segment := range segments {
		var err error
		if segments[i], err = renderSegment(segment, arguments); err != nil {
			return "", err
		}
	}
	base, _, _ := strings.Cut(r.target.URL, "?")
	address := strings.TrimRight(base, "/") + strings.Join(segments, "/") + r.target.URL[len(base):]
	if len(address) > maxRenderedURL {
		return "", refuse(refusal.InvalidArguments, "the address would be longer than %d bytes; shorten %s", maxRenderedURL, strings.Join(r.target.InPath, " or "))
	}
	return address, nil
}

func renderSegment(segment string, arguments map[string]any) (string, error) {
	for _, found := range pathArgument.FindAllStringSubmatch(segment, -1) {
		value, _ := scalarText(arguments[found[1]])
		segment = strings.ReplaceAll(segment, found[0], escapeSegment(value))
		if value == "" || isVoidSegment(segment) {
			return "", refuse(refusal.InvalidArguments, `at %s: this goes in the address, so give it as a string, number or boolean that is not empty, "." or ".."`,
				pointerTo(found[1]))
		}
	}
	return segment, nil
}

// escapeSegment leaves only letters, digits and "-._~" as they are.
func escapeSegment(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

func pointerTo(name string) jsontext.Pointer { return jsontext.Pointer("").AppendToken(name) }
