#include "words/units.h"

const char *const level_titles[LEVEL_COUNT] = {"L1", "L2", "L3", "DRAM"};

struct units units_of(enum arithmetic_kind kind)
{
	static const struct units units[ARITHMETIC_KIND_COUNT] = {
		[ARITHMETIC_FP] = {"Flop", "GFlop/s", "Flop/Byte", "flops"},
		[ARITHMETIC_INT] = {"Op", "GOp/s", "Op/Byte", "ops"},
		[ARITHMETIC_NONE] = {"Instr", "GInstr/s", "Intensity", "instructions"},
	};
	return units[kind];
}

struct units units_of_point(const struct point *point)
{
	return units_of(arithmetic_of(&point->counts));
}
