// A copy of the registers that the runtime's own code never touches: x87, MXCSR, vectors, masks and APX.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct extended_state {
	void *area;
	uint64_t components; // as in XCR0; 0 where there is no xsave
};

// Returns false if memory runs out.
bool extended_state_init(struct extended_state *state);
void extended_state_save(struct extended_state *state);
void extended_state_restore(const struct extended_state *state);
