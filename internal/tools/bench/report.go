package bench

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Report is every run, and the median of each figure over them.
type Report struct {
	System        string   `json:"system"`
	Cores         int      `json:"cores"`
	Seconds       float64  `json:"seconds_a_case"`
	Accounts      int      `json:"accounts"`
	OutsideBroker bool     `json:"outside_broker"`
	Replicas      int      `json:"replicas"`
	Median        Result   `json:"median"`
	Runs          []Result `json:"runs"`
}

// Result is the figures of a run.
type Result struct {
	Cases     []Case  `json:"cases"`
	ToArrival float64 `json:"approval_to_arrival_ms,omitzero"`
	Verified  int64   `json:"orders_verified,omitzero"`
}

// Case is one mode with one number of callers. Ratios are to the baseline's
// best in the same run, and zero if it was not measured.
type Case struct {
	Mode           string  `json:"mode"`
	Callers        int     `json:"callers"`
	Rate           float64 `json:"orders_per_second"`
	Ratio          float64 `json:"times_sqlite,omitzero"`
	P50            float64 `json:"p50_ms"`
	P99            float64 `json:"p99_ms"`
	Behind         float64 `json:"views_behind_ms"`
	RateWithViews  float64 `json:"orders_per_second_with_views"`
	RatioWithViews float64 `json:"times_sqlite_with_views,omitzero"`
	Memory         float64 `json:"memory_mb"`
}

func (c *Case) figures() []*float64 {
	return []*float64{&c.Rate, &c.Ratio, &c.P50, &c.P99, &c.Behind, &c.RateWithViews, &c.RatioWithViews, &c.Memory}
}

func (r *Result) compare() {
	var best float64
	for _, c := range r.Cases {
		if c.Mode == modeSQLite {
			best = max(best, c.Rate)
		}
	}
	for i := 0; best > 0 && i < len(r.Cases); i++ {
		c := &r.Cases[i]
		c.Ratio, c.RatioWithViews = c.Rate/best, c.RateWithViews/best
	}
}

func medianOf(runs []Result) Result {
	middle := Result{Cases: slices.Clone(runs[0].Cases), ToArrival: median(runs, func(r Result) float64 { return r.ToArrival })}
	for i := range middle.Cases {
		for j, figure := range middle.Cases[i].figures() {
			*figure = median(runs, func(r Result) float64 { return *r.Cases[i].figures()[j] })
		}
	}
	return middle
}

func median(runs []Result, figure func(Result) float64) float64 {
	values := make([]float64, len(runs))
	for i, r := range runs {
		values[i] = figure(r)
	}
	return middleOf(values)
}

func middleOf(values []float64) float64 {
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

const legend = `An order is four synced steps: propose, approve, claim and report. p50 and p99 are of one request.
BEHIND is how long the views took to catch up after the last answer, and WITH VIEWS counts that time.
MB is the peak of the whole process, the load included.
`

var notes = map[string]string{
	modeNATS:     "nats: the approval goes over HTTP, since operators are not served over NATS.\n",
	modeExecutor: "executor: callers in process propose, approve and wait. The supplier is another process, and syncs too.\n",
	modeSQLite: `sqlite: four immediate transactions in process, WAL, synchronous=FULL. Ratios are to its best in the same run.
  It checks no token, schema or rule, signs and chains nothing, and has no network or replica.
`,
}

// String is the medians, for people.
func (r Report) String() string {
	var out strings.Builder
	broker := "embedded broker"
	if r.OutsideBroker {
		broker = fmt.Sprintf("outside broker, replicas: %d", r.Replicas)
	}
	fmt.Fprintf(&out, "%s, cores: %d, %s, accounts: %d, %gs a case, medians of runs: %d\n\n", r.System, r.Cores, broker, r.Accounts, r.Seconds, len(r.Runs))
	out.WriteString(r.Median.table() + "\n")
	if r.Median.ToArrival != 0 {
		fmt.Fprintf(&out, "From an approval's answer to the request's arrival, one caller: %.2f ms at the median.\n", r.Median.ToArrival)
	}
	var verified int64
	for _, run := range r.Runs {
		verified += run.Verified
	}
	fmt.Fprintf(&out, "The logs verify, and the totals agree with the %d orders that callers finished.\n\n%s", verified, legend)
	for _, mode := range Modes() {
		if slices.ContainsFunc(r.Median.Cases, func(c Case) bool { return c.Mode == mode }) {
			out.WriteString(notes[mode])
		}
	}
	return out.String()
}

func (r Result) table() string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(w, "MODE\tCALLERS\tORDERS/S\t×SQLITE\tP50 MS\tP99 MS\tBEHIND MS\tWITH VIEWS\t×SQLITE\tMB\t")
	for _, c := range r.Cases {
		fmt.Fprintf(w, "%s\t%d\t%.0f\t%s\t%.2f\t%.2f\t%.0f\t%.0f\t%s\t%.0f\t\n",
			c.Mode, c.Callers, c.Rate, times(c.Ratio), c.P50, c.P99, c.Behind, c.RateWithViews, times(c.RatioWithViews), c.Memory)
	}
	_ = w.Flush() // a strings.Builder never fails
	return out.String()
}

func times(ratio float64) string {
	if ratio == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", ratio)
}
