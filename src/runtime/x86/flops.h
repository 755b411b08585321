// Which instructions are floating-point or vector integer arithmetic, and what each is worth.
#pragma once

#include <stdbool.h>

#include "model/kinds.h"

enum flop_lanes { LANES_ONE, LANES_VECTOR, LANES_MMX, LANES_TILE };

struct flop_rule {
	enum precision precision;
	enum operation operation;
	enum flop_lanes lanes;
	int lane_bits; // of what one mask bit covers
	int flops;     // per lane
};

// Returns false for a mnemonic that counts nothing.
bool flop_rule_for(const char *mnemonic, struct flop_rule *rule);

struct integer_rule {
	enum element element; // of the sources
	int lane_bits;        // of what one mask bit covers
	int ops;              // per lane
};

// Likewise.
bool integer_rule_for(const char *mnemonic, struct integer_rule *rule);
