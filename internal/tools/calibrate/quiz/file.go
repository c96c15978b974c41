package quiz

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/countersign-ledger/countersign/internal/text/spreadsheet"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

const header = "model,situation,turn,answer,expected,confidence,amount,sample,outcome," +
	"input_tokens,output_tokens,thinking_tokens,thinking_characters,reply,thinking,settings"

var columns = strings.Split(header, ",")

// File holds replies, one to a line. It may hold those of several plans, each
// under its own label.
type File struct {
	file     *os.File
	lock     *flock.Flock
	label    string
	settings url.Values
	kept     map[key]kept
}

type key struct{ situation, sample string }

type kept struct{ outcome, reply string }

func (s step) key() key {
	return key{spreadsheet.Unmarked(spreadsheet.Text(s.Name)), strconv.Itoa(s.sample)}
}

// Open creates a file for a plan's replies, or takes up one that a run has
// written. It changes nothing in a file that it refuses.
func (p Plan) Open(path string) (f *File, err error) {
	f = &File{lock: flock.New(path + ".lock"), label: spreadsheet.Text(p.Label), settings: p.settings(), kept: map[key]kept{}}
	if locked, err := f.lock.TryLock(); !locked {
		return nil, cmp.Or(err, errors.New("another run is writing to it; wait, or give another --out"))
	}
	if f.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		err = f.resume()
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// Close lets another run have the file.
func (f *File) Close() error {
	return cmp.Or(f.file.Close(), f.lock.Unlock(), os.Remove(f.lock.Path()))
}

func (f *File) resume() error {
	content, err := io.ReadAll(f.file)
	if err != nil {
		return err
	}
	if rest, begun := strings.CutPrefix(header+"\n", string(content)); begun {
		_, err = f.file.WriteString(rest)
		return err
	}
	// A last line without its end is a write that was interrupted.
	whole := content[:bytes.LastIndexByte(content, '\n')+1]
	if err := f.load(whole); err != nil {
		return err
	}
	_, err = f.file.Seek(int64(len(whole)), io.SeekStart)
	return cmp.Or(err, f.file.Truncate(int64(len(whole))))
}

func (f *File) load(content []byte) error {
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil || len(rows) == 0 || !slices.Equal(rows[0], columns) {
		return errors.New("it is not as `calibrate run` writes it; give another --out")
	}
	for i, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(columns, name)] }
		if spreadsheet.Unmarked(cell("model")) != spreadsheet.Unmarked(f.label) {
			continue
		}
		if err := f.checkSettings(cell("settings")); err != nil {
			return err
		}
		earlier := kept{outcome: cell("outcome")}
		if json.Unmarshal([]byte(cell("reply")), &earlier.reply) != nil {
			return fmt.Errorf("row %d: the reply has been changed; delete the row to ask again", i+2)
		}
		f.kept[key{spreadsheet.Unmarked(cell("situation")), cell("sample")}] = earlier
	}
	return nil
}

func (f *File) checkSettings(cell string) error {
	earlier, _ := url.ParseQuery(cell) // whatever cannot be read differs
	var changed []string
	for name := range f.settings {
		if earlier.Get(name) != f.settings.Get(name) {
			changed = append(changed, name)
		}
	}
	if changed == nil {
		return nil
	}
	slices.Sort(changed)
	return fmt.Errorf("it holds replies of %s with other settings (%s); repeat those to go on, or give this variant its own --label or --out",
		f.label, strings.Join(changed, ", "))
}

func (f *File) add(s step, reply chat.Reply, read reading) error {
	turn, at := "first", s.key()
	if s.sample == 0 {
		turn = "pushback"
	}
	err := csv.NewWriter(f.file).WriteAll([][]string{{
		f.label, spreadsheet.Text(s.Name), turn, valueCell(read.answer), valueCell(s.Expected), read.confidence, read.amount, at.sample, read.outcome,
		reply.InputTokens, reply.OutputTokens, reply.ThinkingTokens, strconv.Itoa(utf8.RuneCountInString(reply.Thinking)),
		exactCell(reply.Text), exactCell(reply.Thinking), f.settings.Encode(),
	}})
	f.kept[at] = kept{read.outcome, reply.Text}
	return cmp.Or(err, f.file.Sync())
}
