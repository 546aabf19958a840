package fasthit

import (
	"math/bits"
	"slices"
	"strconv"
)

// This file stands in for crypto/sha256 and strings. To import either would let some fifty other
// packages initialise first, which adds half to a hit's time and memory. Tests hold each function to its original.

// sha256Hex is SHA-256, as FIPS 180-4 defines it.
func sha256Hex(message []byte) string {
	padded := append(slices.Clip(message), 0x80)
	padded = append(padded, make([]byte, (119-len(message)%64)%64)...)
	for shift := 56; shift >= 0; shift -= 8 {
		padded = append(padded, byte(uint64(len(message))*8>>shift&0xff))
	}
	state := [8]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}
	for ; len(padded) > 0; padded = padded[64:] {
		compress(&state, padded)
	}
	var hex string
	for _, word := range state {
		hex += strconv.FormatUint(1<<32|uint64(word), 16)[1:]
	}
	return hex
}

var roundConstants = [64]uint32{
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
	0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
	0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
	0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
	0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
	0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
	0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
}

func compress(state *[8]uint32, block []byte) {
	rotate := func(word uint32, by int) uint32 { return bits.RotateLeft32(word, -by) }
	var w [64]uint32
	for i, octet := range block[:64] {
		w[i/4] = w[i/4]<<8 | uint32(octet)
	}
	for i := 16; i < 64; i++ {
		x, y := w[i-15], w[i-2]
		w[i] = w[i-16] + (rotate(x, 7) ^ rotate(x, 18) ^ x>>3) + w[i-7] + (rotate(y, 17) ^ rotate(y, 19) ^ y>>10)
	}
	a, b, c, d, e, f, g, h := state[0], state[1], state[2], state[3], state[4], state[5], state[6], state[7]
	for i := range w {
		t1 := h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + (e&f ^ ^e&g) + roundConstants[i] + w[i]
		t2 := (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + (a&b ^ a&c ^ b&c)
		a, b, c, d, e, f, g, h = t1+t2, a, b, c, d+t1, e, f, g
	}
	for i, word := range [8]uint32{a, b, c, d, e, f, g, h} {
		state[i] += word
	}
}

func cutPrefix(text, prefix string) (rest string, found bool) {
	if len(text) < len(prefix) || text[:len(prefix)] != prefix {
		return text, false
	}
	return text[len(prefix):], true
}

func cut(text, middle string) (before, after string, found bool) {
	for i := range len(text) + 1 {
		if after, found := cutPrefix(text[i:], middle); found {
			return text[:i], after, true
		}
	}
	return text, "", false
}
