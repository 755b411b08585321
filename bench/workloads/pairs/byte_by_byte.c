/*
 * cause: instructions, hot: distance, flags: -O2 -mpopcnt -fno-tree-vectorize
 * Fingerprints are compared a byte at a time through a table. The fix counts the bits of whole words.
 */
#include "pair.h"

#include <stdint.h>
#include <stdio.h>

enum { WORDS = 128, PRINTS = 16 };
static uint64_t prints[PRINTS][WORDS];
static unsigned char bits_in[256];

HOT long distance(const uint64_t *a, const uint64_t *b, int fixed)
{
	long bits = 0;
	if (fixed)
		for (int i = 0; i < WORDS; i++)
			bits += __builtin_popcountll(a[i] ^ b[i]);
	else
		for (int i = 0; i < WORDS; i++) {
			uint64_t x = a[i] ^ b[i];
			bits += bits_in[x & 255] + bits_in[x >> 8 & 255] + bits_in[x >> 16 & 255] +
				bits_in[x >> 24 & 255] + bits_in[x >> 32 & 255] + bits_in[x >> 40 & 255] +
				bits_in[x >> 48 & 255] + bits_in[x >> 56];
		}
	return bits;
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	long total = 0;
	for (int i = 0; i < 256; i++)
		bits_in[i] = __builtin_popcount(i);
	for (int i = 0; i < PRINTS * WORDS; i++)
		prints[i / WORDS][i % WORDS] = (i + 1) * 0x9e3779b97f4a7c15;
	for (int step = 0; step < 5000000; step++)
		total += distance(prints[0], prints[step % PRINTS], fixed);
	printf("%ld\n", total);
}
