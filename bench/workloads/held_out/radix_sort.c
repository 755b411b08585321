// Sorts several batches of keys, least significant digit first.
#include "timed.h"

enum { KEYS = 5000000, BATCHES = 12, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static uint32_t keys[2][KEYS], starts[DIGITS];

KERNEL void generate(int batch)
{
	for (long i = 0; i < KEYS; i++)
		keys[0][i] = scramble((long)batch * KEYS + i);
}

KERNEL void find_starts(const uint32_t *from, int shift)
{
	uint32_t counts[DIGITS] = {0}, sum = 0;
	for (long i = 0; i < KEYS; i++)
		counts[(from[i] >> shift) % DIGITS]++;
	for (int digit = 0; digit < DIGITS; digit++) {
		starts[digit] = sum;
		sum += counts[digit];
	}
}

KERNEL void scatter(uint32_t *to, const uint32_t *from, int shift)
{
	for (long i = 0; i < KEYS; i++)
		to[starts[(from[i] >> shift) % DIGITS]++] = from[i];
	keep(to);
}

int main(void)
{
	for (int batch = 0; batch < BATCHES; batch++) {
		TIMED(generate, batch);
		for (int shift = 0, side = 0; shift < 32; shift += DIGIT_BITS, side = !side) {
			TIMED(find_starts, keys[side], shift);
			TIMED(scatter, keys[!side], keys[side], shift);
		}
	}
}
