// What traced code writes to its thread's address buffer.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/shared/line_sample.h"

enum line_use {
	LINE_LOADED,
	LINE_STORED,
	LINE_OVERWRITTEN, // by a long string instruction, for which CPUs fetch nothing
	LINE_EVICTED,     // by a flush or a non-temporal store
	LINE_CLEANED,     // written back, and kept
};

// For two accesses to the same bytes. A store does all that a load does to a line, so it stands for both.
static inline bool use_absorbs(enum line_use *use, enum line_use other)
{
	if (*use > LINE_STORED || other > LINE_STORED)
		return *use == other;
	*use = *use == other ? other : LINE_STORED;
	return true;
}

// Each entry starts with a 32-bit site, whose lowest bits are its form.
enum entry_form { ENTRY_PLAIN, ENTRY_IN_TLS, ENTRY_REPEATED, ENTRY_LOOP };
enum { FORM_BITS = 2, USE_BITS = 3, LENGTH_BITS = 7, MAX_ENTRY_BYTES = 1 << LENGTH_BITS };

// Some bytes that a block accessed.
struct buffer_entry {
	union {
		uint32_t site;
		struct {
			uint32_t form : FORM_BITS, use : USE_BITS, last_byte : LENGTH_BITS, block : 20;
		};
	};
	uint64_t address;
};

// ENTRY_REPEATED, where those bytes are the first element of a string.
struct string_entry {
	struct buffer_entry element;
	uint64_t first_count, last_count; // the elements that were left before and after the instruction
};

static inline uint32_t make_site(enum entry_form form, enum line_use use, int bytes, uint32_t block)
{
	return (struct buffer_entry){.form = form, .use = use, .last_byte = bytes - 1, .block = block}.site;
}

// A stream is an access of a loop whose address moves by the same stride in every iteration. Both are sums
// over the loop's inputs: the values that some registers and stack slots had when it was entered.
enum { MAX_INPUTS = 32, MAX_STREAMS = 64, ADDRESS_TERMS = 3 };

struct term {
	int32_t input, factor;
};

struct stream {
	uint64_t address, stride; // the constant parts
	struct term address_terms[ADDRESS_TERMS], stride_term;
	uint32_t bytes, block;
	uint8_t use, step;
};

struct loop_input {
	int32_t reg;          // the architecture's number for a register, or for none if it is a stack slot
	int32_t displacement; // from the stack pointer
	uint64_t step;        // in each iteration, if the plan is contiguous
};

struct loop_plan {
	uint32_t entry_counter;    // counts the loop's entries, for what they cost
	uint32_t chunk_iterations; // in which no stream touches more than a group of the densest sample
	bool is_contiguous; // each input moves by a constant, and each stream moves up and skips no line
	int input_count, stream_count;
	struct loop_input inputs[MAX_INPUTS];
	struct stream streams[];
};

// One visit to a loop that has streams.
struct loop_entry {
	uint32_t site;                    // ENTRY_LOOP plus the arena offset of its plan
	uint32_t extra_steps;             // the blocks that ran in a last, unfinished iteration
	uint64_t first_count, last_count; // of the loop's counter
	uint64_t inputs[];
};

// The buffer is full once the cursor reaches BUFFER_BYTES, which sets a byte that a test without flags can
// see. Code checks for room before a block or a loop; hits of line tests may go on to BUFFER_LIMIT, so that a
// block can always finish.
enum {
	BUFFER_BYTES = 1 << 16,
	CURSOR_FULL_BYTE = 2,
	BLOCK_ENTRY_BYTES = 4096, // more than one block appends
	BUFFER_LIMIT = BUFFER_BYTES + 2 * BLOCK_ENTRY_BYTES,
};
