#include "model/arithmetic.h"

// Any program does a few flops and a few vector integer operations. Work counts as one of those kinds only if
// it has this many for each instruction. The threshold for integers is higher, since one instruction can have
// 64 lanes.
static const double least_flops = 1e-3, least_int_ops = 1e-2;

const char *const arithmetic_names[ARITHMETIC_KIND_COUNT] = {"fp", "int", "none"};

enum arithmetic_kind arithmetic_of(const struct counts *counts)
{
	double flops = counts->flops.value;
	if (counts->int_ops > flops && counts->int_ops >= least_int_ops * counts->instructions)
		return ARITHMETIC_INT;
	return flops < least_flops * counts->instructions ? ARITHMETIC_NONE : ARITHMETIC_FP;
}

struct estimate arithmetic_amount(const struct counts *counts, enum arithmetic_kind kind)
{
	if (kind == ARITHMETIC_FP)
		return counts->flops;
	return exactly(kind == ARITHMETIC_INT ? counts->int_ops : counts->instructions);
}
