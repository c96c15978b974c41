package packed

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
)

// worthRecalling is the length from which a string is looked for among the earlier ones.
const worthRecalling = 16

// earlier is the first long strings of a value. Its writer and its reader keep the same list.
type earlier struct {
	texts [16]string
	count int
}

func (e *earlier) note(text string) {
	if len(text) >= worthRecalling && e.count < len(e.texts) {
		e.texts[e.count] = text
		e.count++
	}
}

type writer struct {
	data []byte
	earlier
}

var writers = sync.Pool{New: func() any { return new(writer) }}

func (w *writer) number(n uint64) { w.data = binary.AppendUvarint(w.data, n) }

func (w *writer) flag(set bool) {
	if set {
		w.number(1)
	} else {
		w.number(0)
	}
}

// A string starts with a number, whose last two bits give its form. The rest is its
// length in bytes, or its place among the earlier ones.
const (
	plainText = iota
	earlierText
	hexText
	textForms = 4
)

func (w *writer) text(text string) {
	if len(text) >= worthRecalling {
		if i := slices.Index(w.texts[:w.count], text); i >= 0 {
			w.number(uint64(textForms*i + earlierText))
			return
		}
		if w.note(text); w.hex(text) {
			return
		}
	}
	w.number(uint64(textForms*len(text) + plainText))
	w.data = append(w.data, text...)
}

// digitValues is above 15 for all but lower-case hex digits, since no others would be read back the same.
var digitValues = func() (values [256]byte) {
	for c := range values {
		values[c] = byte(strings.IndexByte("0123456789abcdef", byte(c)))
	}
	return values
}()

// hex writes an id or a hash in half its length, if that is what the string is.
func (w *writer) hex(text string) bool {
	start := len(w.data)
	w.number(uint64(textForms*(len(text)/2) + hexText))
	data := w.data
	for ; len(text) >= 2; text = text[2:] {
		high, low := digitValues[text[0]], digitValues[text[1]]
		if high|low > 15 {
			break
		}
		data = append(data, high<<4|low)
	}
	if text != "" {
		data = data[:start]
	}
	w.data = data
	return text == ""
}

// reader gives only zeros once it has found damage.
type reader struct {
	data    []byte
	damaged bool
	earlier
}

func (r *reader) check(sound bool) bool {
	if !sound {
		r.data, r.damaged = nil, true
	}
	return sound
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.data)
	if r.check(size > 0) {
		r.data = r.data[size:]
	}
	return n
}

// length checks a count of things, each of which takes a byte at least.
func (r *reader) length(n uint64) int {
	if !r.check(n <= uint64(len(r.data))) {
		return 0
	}
	return int(n)
}

func (r *reader) text() string {
	n := r.number()
	form, n := n%textForms, n/textForms
	if form == earlierText && r.check(n < uint64(r.count)) {
		return r.texts[n]
	}
	size := r.length(n)
	text := string(r.data[:size])
	if form == hexText {
		text = hex.EncodeToString(r.data[:size])
	}
	r.data = r.data[size:]
	r.note(text)
	return text
}
