// Which cache lines the models simulate: one in every aligned group of 2^shift, so that an array is sampled
// evenly, and at a scattered place in its group, so that no stride falls into step with the sample.
//
// A line is sampled if some bits of the CRC of its number are all zero. A CRC is linear, so well-chosen bits
// take each of their values exactly once in a group. Translated code tests that in four instructions.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/arch.h"

enum { LINE_SHIFT = 6, LINE_BYTES = 1 << LINE_SHIFT, DENSEST_SHIFT = 5, SPARSEST_SHIFT = 9 };

// Every sample's bits are among these of the CRC.
enum { FIRST_HASH_BIT = 9, HASH_VALUES = 1 << SPARSEST_SHIFT };

struct line_sample {
	uint32_t shift;
	uint32_t mask; // of the CRC
	// By the hash of a group's first line: how many bytes into the group its sampled line is.
	uint16_t offsets[HASH_VALUES];
};

// `shift` is from DENSEST_SHIFT to SPARSEST_SHIFT, or 0 for every line. The lines of any sample are among
// those of the densest.
void line_sample_init(struct line_sample *sample, uint32_t shift);

static inline uint32_t line_hash(uint64_t address)
{
	return crc32c_of_zeros((uint32_t)(address >> LINE_SHIFT));
}

static inline bool line_is_sampled(const struct line_sample *sample, uint64_t address)
{
	return !(line_hash(address) & sample->mask);
}

static inline uint64_t group_bytes(const struct line_sample *sample)
{
	return (uint64_t)LINE_BYTES << sample->shift;
}

static inline uint64_t group_number(const struct line_sample *sample, uint64_t address)
{
	return address >> (LINE_SHIFT + sample->shift);
}

// The address of the sampled line in the group that starts at `group_start`.
static inline uint64_t sampled_line(const struct line_sample *sample, uint64_t group_start)
{
	return group_start + sample->offsets[(line_hash(group_start) >> FIRST_HASH_BIT) % HASH_VALUES];
}
