#include "runtime/shared/line_sample.h"

// Of the runs of CRC bits that sample one line of each group, these spread power-of-two strides most evenly.
static const uint8_t first_bits[SPARSEST_SHIFT + 1] = {[5] = 11, [6] = 10, [7] = 9, [8] = 9, [9] = 9};

void line_sample_init(struct line_sample *sample, uint32_t shift)
{
	sample->shift = shift;
	sample->mask = ((1u << shift) - 1) << first_bits[shift];
	// The hash of a line is that of its group's start xor that of its offset, so equal bits cancel.
	for (uint32_t offset = 0; offset < group_bytes(sample); offset += LINE_BYTES)
		for (uint32_t hash = 0; hash < HASH_VALUES; hash++)
			if (!((line_hash(offset) ^ hash << FIRST_HASH_BIT) & sample->mask))
				sample->offsets[hash] = offset;
}
