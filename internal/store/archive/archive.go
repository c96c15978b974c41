// Package archive keeps values on disk, each under several keys, with only a
// small index in memory. It is where closed orders go, so that neither memory
// nor the time to restart follows an account's history.
//
// Its two files only grow, so a [Mark] is enough to describe them as they once
// were. It is a cache: whatever is wrong with it, the answer is to start afresh.
package archive

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"math"
	"math/rand/v2"
	"path/filepath"
	"sync"
)

// Key is part of a cryptographic hash.
type Key = [16]byte

// An entry of the index file is a hash, the place that it pointed at, and the
// place that it points at now.
const entryBytes = 12

// Mark describes an archive at one moment. The zero Mark is an empty archive.
type Mark struct {
	// Salt keeps anyone from choosing keys that crowd the index.
	Salt     uint64 `json:"salt"`
	Records  int64  `json:"records"`
	Index    int64  `json:"index"`
	Checksum uint32 `json:"checksum"`
	Keys     int64  `json:"keys"`
}

// Archive is not safe for concurrent use, but for [Archive.Sync].
type Archive struct {
	records, index *tail
	table          table
	mark           Mark
	err            error
}

// Open returns the archive in dir as it was at a mark, and drops all that came after.
func Open(dir string, at Mark) (_ *Archive, err error) {
	a := &Archive{mark: at}
	if at.Salt == 0 {
		a.mark.Salt = rand.Uint64() | 1
	}
	if a.records, err = openTail(filepath.Join(dir, "orders"), at.Records); err != nil {
		return nil, err
	}
	if a.index, err = openTail(filepath.Join(dir, "index"), at.Index); err != nil {
		return nil, errors.Join(err, a.records.file.Close())
	}
	if err := a.loadIndex(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *Archive) loadIndex() error {
	a.table.reserve(a.mark.Keys)
	chunk, checksum := make([]byte, entryBytes<<16), uint32(0)
	for offset := int64(0); offset < a.mark.Index; offset += int64(len(chunk)) {
		chunk = chunk[:min(int64(len(chunk)), a.mark.Index-offset)]
		if err := a.index.readAt(chunk, offset); err != nil {
			return err
		}
		checksum = crc32.Update(checksum, castagnoli, chunk)
		var loading sync.WaitGroup
		for half := range uint32(2) { // which share no shard of the table
			loading.Go(func() { a.loadHalf(chunk, half) })
		}
		loading.Wait()
	}
	if checksum != a.mark.Checksum {
		return errors.New("the index does not match its checksum")
	}
	return nil
}

// loadHalf takes the entries whose hash begins with one bit.
func (a *Archive) loadHalf(entries []byte, bit uint32) {
	for ; len(entries) >= entryBytes; entries = entries[entryBytes:] {
		if hash := binary.LittleEndian.Uint32(entries); hash>>31 == bit {
			a.table.set(hash, place(binary.LittleEndian.Uint32(entries[4:])), place(binary.LittleEndian.Uint32(entries[8:])))
		}
	}
}

// Err is the first failure to read. From then on, "none" is not to be believed.
func (a *Archive) Err() error { return a.err }

// Put stores a value, and points its keys at it. The first key is its name.
func (a *Archive) Put(keys []Key, value []byte) {
	if a.records.length()/alignment >= math.MaxUint32 {
		a.err = cmp.Or(a.err, errors.New("it is full"))
		return
	}
	at := place(a.records.length()/alignment + 1)
	// Each key's old place is found first, while no slot leads to the new record.
	olds := make([]place, len(keys))
	for i, key := range keys {
		olds[i], _ = a.locate(key)
	}
	a.records.pending = appendRecord(a.records.pending, keys, value)
	for i, key := range keys {
		a.point(a.hash(key), olds[i], at)
	}
	a.records.flushIfFull()
	a.index.flushIfFull()
}

func (a *Archive) point(hash uint32, old, at place) {
	if a.table.set(hash, old, at); old == 0 {
		a.mark.Keys++
	}
	start := len(a.index.pending)
	for _, number := range [...]uint32{hash, uint32(old), uint32(at)} {
		a.index.pending = binary.LittleEndian.AppendUint32(a.index.pending, number)
	}
	a.mark.Checksum = crc32.Update(a.mark.Checksum, castagnoli, a.index.pending[start:])
}

// Get returns the value that was last stored under a key, or nil.
func (a *Archive) Get(key Key) []byte {
	_, found := a.locate(key)
	return found.value
}

// From yields the latest value of each name, in the order of storing, from a
// place on. With each comes the place after it. The first place is 0.
func (a *Archive) From(from uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for at := place(max(from, 1)); at.offset() < a.records.length(); {
			stored := a.read(at)
			if a.err != nil {
				return
			}
			if latest, _ := a.locate(Key(stored.keys)); latest == at && !yield(uint64(stored.next(at)), stored.value) {
				return
			}
			at = stored.next(at)
		}
	}
}

// locate takes the latest of the records that hold a key, since an older one
// may still be pointed at by another of its keys with the same hash.
func (a *Archive) locate(key Key) (at place, found record) {
	a.table.find(a.hash(key), func(candidate place) bool {
		if stored := a.read(candidate); candidate > at && stored.has(key) {
			at, found = candidate, stored
		}
		return false
	})
	return at, found
}

func (a *Archive) read(at place) record {
	stored, err := readRecord(a.records, at)
	a.err = cmp.Or(a.err, err)
	return stored
}

func (a *Archive) hash(key Key) uint32 {
	return uint32(binary.LittleEndian.Uint64(key[:]) * a.mark.Salt >> 32)
}

// Mark writes out what is in memory. The mark holds once [Archive.Sync] has returned.
func (a *Archive) Mark() (Mark, error) {
	a.mark.Records, a.mark.Index = a.records.length(), a.index.length()
	return a.mark, cmp.Or(a.err, a.records.flush(), a.index.flush())
}

// Sync makes all that was written durable.
func (a *Archive) Sync() error { return errors.Join(a.records.file.Sync(), a.index.file.Sync()) }

// Close drops what no mark covers.
func (a *Archive) Close() error { return errors.Join(a.records.file.Close(), a.index.file.Close()) }
