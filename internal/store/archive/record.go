package archive

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
)

// A record is a header, the keys that it was stored under, its value, and
// padding. The header is the length of keys and value, their checksum, and the
// number of keys.
const (
	headerBytes = 4 + 4 + 1
	keyBytes    = len(Key{})
	// alignment lets a 32-bit place reach 128 GiB.
	alignment      = 32
	maxRecordBytes = 1 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type record struct {
	keys, value []byte
}

func (r record) has(key Key) bool {
	for stored := range slices.Chunk(r.keys, keyBytes) {
		if Key(stored) == key {
			return true
		}
	}
	return false
}

func (r record) next(at place) place {
	return at + place((headerBytes+len(r.keys)+len(r.value)+alignment-1)/alignment)
}

func (p place) offset() int64 { return int64(p-1) * alignment }

func appendRecord(buffer []byte, keys []Key, value []byte) []byte {
	start := len(buffer)
	buffer = append(buffer, make([]byte, headerBytes-1)...)
	buffer = append(buffer, byte(len(keys)))
	for _, key := range keys {
		buffer = append(buffer, key[:]...)
	}
	buffer = append(buffer, value...)
	binary.LittleEndian.PutUint32(buffer[start:], uint32(len(buffer)-start-headerBytes))
	binary.LittleEndian.PutUint32(buffer[start+4:], crc32.Checksum(buffer[start+headerBytes-1:], castagnoli))
	return append(buffer, make([]byte, -(len(buffer)-start)&(alignment-1))...)
}

var errDamaged = errors.New("a record does not match its checksum")

func readRecord(from *tail, at place) (record, error) {
	var header [headerBytes]byte
	if err := from.readAt(header[:], at.offset()); err != nil {
		return record{}, err
	}
	length := binary.LittleEndian.Uint32(header[:])
	if length == 0 || length > maxRecordBytes {
		return record{}, errDamaged
	}
	body := make([]byte, 1+length)
	if err := from.readAt(body, at.offset()+headerBytes-1); err != nil {
		return record{}, err
	}
	if crc32.Checksum(body, castagnoli) != binary.LittleEndian.Uint32(header[4:]) {
		return record{}, errDamaged
	}
	keysEnd := 1 + int(body[0])*keyBytes
	return record{keys: body[1:keysEnd], value: body[keysEnd:]}, nil
}
