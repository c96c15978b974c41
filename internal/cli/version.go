package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is this source's version. The Python package has the same.
const release = "0.5.1"

type buildVersion struct {
	Version string `json:"version"`
	// Revision is the commit, where the build recorded one.
	Revision string `json:"revision,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisBuild() buildVersion {
	v := buildVersion{Version: release, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, found := debug.ReadBuildInfo(); found {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				v.Revision = setting.Value
			}
		}
	}
	return v
}

func versionCommand() *cobra.Command {
	return alone(&cobra.Command{Use: "version", Short: "Print this program's version", Args: takes()}, func(s *session, _ []string) error {
		v := thisBuild()
		return s.print(v, line("countersign %s (%s)", v.Version, strings.TrimSpace(fmt.Sprintf("%s %s %.12s", v.Go, v.Platform, v.Revision))))
	})
}
