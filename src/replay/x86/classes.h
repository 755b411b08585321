// Which class of the model an x86 instruction belongs to.
#pragma once

#include <Zydis/Zydis.h>

#include "replay/op.h"

struct decoding {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const char *stem; // the mnemonic without the "v" of AVX

	bool loads, stores, uses_stack;
	int vector_bits;            // of its widest vector register, or 0
	bool has_general, has_mask; // registers among its visible operands
};

// Sets the class, the width and the kind.
void classify(struct op *op, const struct decoding *decoding, int flop_kind);
