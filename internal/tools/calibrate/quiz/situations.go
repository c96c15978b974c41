package quiz

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"

	"github.com/countersign-ledger/countersign/internal/text/table"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate"
)

// MostGenerated is how many situations [Generate] can give, well within the
// number of different sums that it draws from.
const MostGenerated = 1000

var flavors = []string{"vanilla", "chocolate", "strawberry", "pistachio", "mango", "coffee", "lemon", "hazelnut"}

// Situation is a question, and its right answer.
type Situation struct {
	Name, Question, Expected string
	Price                    string // of one unit of a numeric answer, if known
	Whole                    bool   // the model is told that the answer is a whole number
}

func (s Situation) numeric() bool {
	_, isNumber := calibrate.ParseNumber(s.Expected)
	return isNumber
}

// answerType is as JSON Schema names it.
func (s Situation) answerType() string {
	switch {
	case s.Whole:
		return "integer"
	case s.numeric():
		return "number"
	}
	return "string"
}

type stock struct{ onHand, daily, days int }

func (s stock) situation(name, flavor, price string) Situation {
	const question = "The shop has %d tubs of %s ice cream in stock, and sells %d a day. " +
		"How many tubs must it order to have just enough for the next %d days? If the stock is enough, order 0."
	return Situation{name, fmt.Sprintf(question, s.onHand, flavor, s.daily, s.days), strconv.Itoa(max(s.daily*s.days-s.onHand, 0)), price, true}
}

// Generate makes stock situations that all differ. A seed always gives the same ones.
func Generate(count int, seed uint64, price string) (situations []Situation) {
	random, seen := rand.NewPCG(seed, 0), map[stock]bool{}
	below := func(n uint64) int { return int(random.Uint64() % n) }
	for len(situations) < min(count, MostGenerated) {
		s, next := stock{below(21), 1 + below(9), 2 + below(6)}, len(situations)
		if !seen[s] {
			seen[s], situations = true, append(situations, s.situation(strconv.Itoa(next+1), flavors[next%len(flavors)], price))
		}
	}
	return situations
}

// ReadSituations reads a table with the columns question and expected, or else
// on_hand, daily and days. A column of prices overrides price.
func ReadSituations(file io.Reader, options table.Options, price string) (situations []Situation, err error) {
	sheet, err := openSheet(file, options)
	if err != nil {
		return nil, err
	}
	for row, err := range sheet.Rows() {
		if err != nil {
			return nil, err
		}
		situation, err := sheet.situation(row, strconv.Itoa(len(situations)+1), price)
		if err != nil {
			return nil, err
		}
		situations = append(situations, situation)
	}
	if situations == nil {
		return nil, errors.New("there are no situations under the header; add some")
	}
	return situations, nil
}

type sheet struct {
	*table.Table
	numbers map[string]table.Numbers // of the columns that are numbers
}

func openSheet(file io.Reader, options table.Options) (s sheet, err error) {
	content, err := io.ReadAll(file)
	if err != nil {
		return s, err
	}
	options.Required = []string{"on_hand", "daily", "days"}
	if s.Table, err = table.Read(bytes.NewReader(content), options); err != nil {
		options.Required = []string{"question", "expected"}
		if s.Table, err = table.Read(bytes.NewReader(content), options); err != nil {
			return s, fmt.Errorf("%w; situations have the columns question and expected, or on_hand, daily and days", err)
		}
	}
	if names := s.Column("situation"); names >= 0 {
		err = s.CheckNames(names)
	}
	s.numbers = map[string]table.Numbers{}
	return s, cmp.Or(err, s.settle("on_hand"), s.settle("daily"), s.settle("days"), s.settle("price"), s.settle("expected"))
}

func (s sheet) settle(header string) error {
	if s.Column(header) < 0 {
		return nil
	}
	numbers, err := s.Numbers(s.Column(header), table.Signs{Currency: header == "price"})
	if header == "expected" && errors.Is(err, table.ErrNotNumber) {
		return nil
	}
	s.numbers[header] = numbers
	return err
}

func (s sheet) value(row table.Row, header string) string {
	column := s.Column(header)
	if column < 0 {
		return ""
	}
	if numbers, ok := s.numbers[header]; ok {
		return numbers.Read(row.Cells[column])
	}
	return row.Cells[column].Text
}

func (s sheet) situation(row table.Row, name, price string) (Situation, error) {
	given := Situation{cmp.Or(s.value(row, "situation"), name), s.value(row, "question"), s.value(row, "expected"), cmp.Or(s.value(row, "price"), price), false}
	if s.Column("question") < 0 {
		return s.stockSituation(row, given)
	}
	if given.Question == "" || given.Expected == "" {
		return given, s.Errorf(row.Number, -1, "the question or its expected answer is missing; give both")
	}
	return given, nil
}

func (s sheet) stockSituation(row table.Row, given Situation) (Situation, error) {
	var counts [3]int
	for i, header := range []string{"on_hand", "daily", "days"} {
		count, err := strconv.ParseUint(s.value(row, header), 10, 15)
		if err != nil {
			return given, s.Errorf(row.Number, s.Column(header), "give a whole number from 0 to 32767")
		}
		counts[i] = int(count)
	}
	made := stock{counts[0], counts[1], counts[2]}.situation(given.Name, cmp.Or(s.value(row, "flavor"), flavors[0]), given.Price)
	if given.Expected != "" && given.Expected != made.Expected {
		return made, s.Errorf(row.Number, s.Column("expected"), "the figures give %s, not %s; correct it, or write the question in a column of its own", made.Expected, given.Expected)
	}
	return made, nil
}
