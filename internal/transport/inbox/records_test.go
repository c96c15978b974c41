package inbox_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func (s *shop) putProduct(name, value string) {
	s.t.Helper()
	_, err := s.Admin.PutRecord(s.t.Context(), "products", client.Record{Name: name, Value: events.JSON(value)})
	require.NoError(s.t, err)
}

func (s *shop) putProducts(count int, value func(int) string) {
	var group errgroup.Group
	group.SetLimit(32)
	for i := range count {
		group.Go(func() error {
			_, err := s.Admin.PutRecord(s.t.Context(), "products", client.Record{Name: fmt.Sprintf("P-%06d", i), Value: events.JSON(value(i))})
			return err
		})
	}
	require.NoError(s.t, group.Wait())
}

var recordHeading = regexp.MustCompile(`<h2><bdi>([^<]*)</bdi></h2>`)

func (a answer) recordNames() (names []string) {
	for _, heading := range recordHeading.FindAllStringSubmatch(a.body, -1) {
		names = append(names, heading[1])
	}
	return names
}

func TestRecordsAreFoundByWordsWhateverTheirCaseAndAccents(t *testing.T) {
	s := openShop(t)
	s.putProduct("SKU-BRULEE", `{"name": "Crème Brûlée", "tub": "5\" wide"}`)
	s.putProduct("SKU-CREAM", `{"name": "Creme fraiche"}`)
	lucy := s.signIn("lucy")
	for search, want := range map[string][]string{
		"CREME": {"SKU-BRULEE", "SKU-CREAM"}, "brûlée  creme": {"SKU-BRULEE"}, "fraîche sku-cr": {"SKU-CREAM"},
		`5"`: {"SKU-BRULEE"}, "250": {"SKU-VANILLA"}, "creme 250": nil, "<b>%": nil,
	} {
		page := lucy.get("/records?kind=products&q=" + url.QueryEscape(search)).is(http.StatusOK)
		assert.Equal(t, want, page.recordNames(), search)
		assert.Equal(t, want == nil, strings.Contains(page.text(), "No records found"), search)
	}
	assert.Equal(t, []string{"SKU-CREAM"}, lucy.get("/records?kind=products&name=SKU-CREAM").recordNames())
	assert.Contains(t, lucy.get("/records?kind=products&name=SKU").is(http.StatusOK).text(), "No such record")
	lucy.get("/records?q=" + strings.Repeat("a", 257)).is(http.StatusBadRequest)
}

func TestASearchReadsOnlySoMuchAndGoesOnFromThere(t *testing.T) {
	s := openShop(t)
	s.putProducts(220, func(i int) string { return fmt.Sprintf(`{"n": "item%d.", "more": %q}`, i, strings.Repeat("x", 60<<10)) })
	first, err := s.Admin.SearchRecords(t.Context(), "products", "item219.", "", 0)
	require.NoError(t, err)
	require.Empty(t, first.Records)
	rest, err := s.Admin.SearchRecords(t.Context(), "products", "item219.", first.Next, 0)
	require.NoError(t, err)
	require.Equal(t, []any{1, "P-000219", ""}, []any{len(rest.Records), rest.Records[0].Name, rest.Next})
	assert.Regexp(t, `(?s)None found yet.*Search further`, s.signIn("lucy").get("/records?q=item219.").text())

	var names []string
	for page := (client.RecordPage{Next: "P"}); page.Next != ""; {
		page, err = s.Admin.SearchRecords(t.Context(), "products", "item21", page.Next, 4)
		require.NoError(t, err)
		for _, record := range page.Records {
			names = append(names, record.Name)
		}
	}
	assert.Len(t, names, 11, "21, and 210 to 219")
}

func BenchmarkRecords(b *testing.B) {
	s := openShop(b)
	s.putProducts(100_000, func(i int) string {
		return fmt.Sprintf(`{"name": "Crème tub %d", "on_hand": 4, "price_cents": 250, "reorder_point": 12}`, i)
	})
	lucy := s.signIn("lucy")
	for name, query := range map[string]string{"first": "", "last": "cursor=P-099900", "common": "q=creme", "rare": "q=99999"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NotEmpty(b, lucy.get("/records?"+query).recordNames())
			}
		})
	}
}
