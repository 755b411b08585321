// A depth-first merge sort, whose lower levels fit a cache and whose upper ones do not.
#include "timed.h"

enum { RECORDS = 5000000 };

struct record {
	uint64_t key, payload;
};

static struct record records[RECORDS], spare[RECORDS];

KERNEL void generate(void)
{
	for (long i = 0; i < RECORDS; i++)
		records[i] = spare[i] = (struct record){scramble(i), i};
}

// Both arrays start with the same records.
KERNEL void sort_into(struct record *to, struct record *from, long count)
{
	if (count < 2)
		return;
	long half = count / 2, left = 0, right = half;
	sort_into(from, to, half);
	sort_into(from + half, to + half, count - half);
	for (long i = 0; i < count; i++) {
		int takes_left = right == count || (left < half && from[left].key <= from[right].key);
		to[i] = from[takes_left ? left++ : right++];
	}
}

int main(void)
{
	TIMED(generate);
	TIMED(sort_into, records, spare, RECORDS);
	keep(records);
}
