package policy

import (
	"maps"
	"slices"
)

// ToolRoute is a tool's name or glob, and where its orders go.
type ToolRoute struct{ Name, Destination, Method, Path string }

// ToolRoutes lists the tools so that the first to match a name governs it.
func (p *Policy) ToolRoutes() []ToolRoute {
	var tools []*tool
	for _, name := range slices.Sorted(maps.Keys(p.tools.exact)) {
		tools = append(tools, p.tools.exact[name])
	}
	var routes []ToolRoute
	for _, t := range append(tools, p.tools.globs...) {
		routes = append(routes, ToolRoute{t.pattern, t.route.target.Destination, t.route.target.Method, t.route.path})
	}
	return routes
}
