package archive

import "math/bits"

const (
	shardBits  = 8 // so that growing one shard is a short pause
	firstSlots = 64
)

// place is where a record starts, in units of alignment, plus one. 0 is nowhere.
type place uint32

type slot struct {
	hash  uint32
	place place
}

// table maps hashes to places. It holds no pointer for the collector to follow,
// and takes 8 bytes a slot. Keys that share a hash each have their own slot.
//
// It is kept because whole orders are slower with bbolt, whose tree rewrites a
// page for nearly every random key. To look up and store an order's three keys
// takes 1 µs of processor time here at any size. With bbolt, committed once a
// snapshot, it takes 11 µs at 100,000 orders and 32 µs at 500,000, on a machine
// where all of an order takes about 150 µs.
type table [1 << shardBits]shard

type shard struct {
	slots []slot
	used  int
}

func (t *table) shard(hash uint32) *shard { return &t[hash>>(32-shardBits)] }

// find returns the first slot of a hash whose place is accepted, or nil.
func (t *table) find(hash uint32, accept func(place) bool) *slot {
	slots := t.shard(hash).slots
	mask := uint32(len(slots) - 1)
	for i := hash & mask; len(slots) > 0 && slots[i].place != 0; i = (i + 1) & mask {
		if slots[i].hash == hash && accept(slots[i].place) {
			return &slots[i]
		}
	}
	return nil
}

// set points a hash at a place, in the slot that pointed at old if there is one.
func (t *table) set(hash uint32, old, at place) {
	if old != 0 {
		if found := t.find(hash, func(p place) bool { return p == old }); found != nil {
			found.place = at
			return
		}
	}
	s := t.shard(hash)
	if s.used++; 4*s.used > 3*len(s.slots) {
		s.resize(max(firstSlots, 2*len(s.slots)))
	}
	s.insert(slot{hash, at})
}

// reserve makes room for so many hashes, which spread evenly over the shards.
func (t *table) reserve(hashes int64) {
	for i := range t {
		t[i].resize(max(firstSlots, 1<<bits.Len64(uint64(hashes*4/3)>>shardBits)))
	}
}

func (s *shard) resize(size int) {
	old := s.slots
	s.slots = make([]slot, size)
	for _, entry := range old {
		if entry.place != 0 {
			s.insert(entry)
		}
	}
}

func (s *shard) insert(entry slot) {
	mask := uint32(len(s.slots) - 1)
	i := entry.hash & mask
	for s.slots[i].place != 0 {
		i = (i + 1) & mask
	}
	s.slots[i] = entry
}
