// Joins through an open-addressed table. Half of the probes go to a small set of popular keys.
#include "timed.h"

enum { SLOTS = 20000000, ROWS = 8000000, PROBES = 16000000, POPULAR = 60000 };

static struct {
	uint64_t key, value;
} table[SLOTS];
static uint32_t probes[PROBES];

static inline uint32_t slot_for(uint64_t key)
{
	uint32_t slot = scramble_below(key, SLOTS);
	while (table[slot].key && table[slot].key != key)
		slot = slot + 1 < SLOTS ? slot + 1 : 0;
	return slot;
}

KERNEL void prepare(void)
{
	for (long slot = 0; slot < SLOTS; slot++)
		table[slot].key = 0;
	for (long i = 0; i < PROBES; i++)
		probes[i] = 1 + scramble_below(i, i % 2 ? POPULAR : ROWS + ROWS / 4);
}

KERNEL void build(void)
{
	for (uint64_t key = 1; key <= ROWS; key++) {
		uint32_t slot = slot_for(key);
		table[slot].key = key;
		table[slot].value = 3 * key;
	}
}

KERNEL void probe(void)
{
	uint64_t sum = 0;
	for (long i = 0; i < PROBES; i++)
		sum += table[slot_for(probes[i])].value;
	keep(&sum);
}

int main(void)
{
	TIMED(prepare);
	TIMED(build);
	TIMED(probe);
}
