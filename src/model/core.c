#include "model/core.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/roofs.h"
#include "util/util.h"

#define MOST_CYCLES 1e7
#define LEAST_CYCLES 1e-3

// clang-format off
#define FIGURE(member, least, most, required) {NULL, #member, offsetof(struct core, member), least, most, required}
#define CYCLES(member, required) FIGURE(member, LEAST_CYCLES, MOST_CYCLES, required)
#define ADDED_CYCLES(member) FIGURE(member, 0, MOST_CYCLES, true)
// NOLINTBEGIN(bugprone-macro-parentheses): offsetof() takes no parentheses around a member.
#define IN_GROUP(group, object, member, least, required) \
	{group, #member, offsetof(struct core, object.member), least, MOST_CYCLES, required}
// NOLINTEND(bugprone-macro-parentheses)
#define MISS(group, level, required) \
	IN_GROUP(group, misses[level], latency, LEAST_CYCLES, required), \
	IN_GROUP(group, misses[level], load_gap, LEAST_CYCLES, required), \
	IN_GROUP(group, misses[level], store_gap, LEAST_CYCLES, required)
#define TLB_MISS(object) IN_GROUP(#object, object, latency, 0, true), IN_GROUP(#object, object, gap, LEAST_CYCLES, true)
// clang-format on

// The model sizes its tables by some of these figures, so the upper limits also bound its memory.
static const struct core_figure named_figures[] = {
	FIGURE(ghz, 1e-3, 100, true),
	FIGURE(issue_width, 0.01, 64, true),
	FIGURE(window, 1, 4096, true),
	FIGURE(store_queue, 1, 1024, true),
	FIGURE(integer_scheduler, 8, 4096, false),
	FIGURE(vector_scheduler, 8, 4096, false),
	CYCLES(stream_gap, false),
	FIGURE(stream_exposure, 0, 1, false),
	CYCLES(computed_forward, true),
	ADDED_CYCLES(mispredict),
	ADDED_CYCLES(failed_forward),
	ADDED_CYCLES(split_load_gap),
	ADDED_CYCLES(split_store_gap),
	ADDED_CYCLES(denormal_add),
	ADDED_CYCLES(denormal_multiply),
	FIGURE(l1_bytes, 4 << 10, 4 << 20, true),
	FIGURE(l1_ways, 1, 64, false),
	FIGURE(l2_bytes, 4 << 10, 64 << 20, true),
	FIGURE(l2_ways, 1, 64, false),
	MISS("l2", LEVEL_L2, true),
	MISS("l3", LEVEL_L3, false),
	MISS("dram", LEVEL_DRAM, true),
	CYCLES(conflict_load_gap, true),
	CYCLES(conflict_store_gap, true),
	FIGURE(first_tlb_pages, 1, 4096, true),
	FIGURE(second_tlb_pages, 1, 65536, true),
	TLB_MISS(second_tlb),
	TLB_MISS(near_walk),
	TLB_MISS(far_walk),
	CYCLES(line_move, false),
	CYCLES(contended_atomic, false),
	CYCLES(contended_store, false),
	CYCLES(page_fault, true),
	CYCLES(system_call, true),
};

static const char *const op_names[OP_CLASS_COUNT] = {
	[OP_INTEGER] = "integer",
	[OP_MOVE] = "move",
	[OP_ADDRESS] = "address",
	[OP_SHIFT] = "shift",
	[OP_MULTIPLY] = "multiply",
	[OP_DIVIDE_SHORT] = "divide_short",
	[OP_DIVIDE_LONG] = "divide_long",
	[OP_BRANCH] = "branch",
	[OP_TAKEN_BRANCH] = "taken_branch",
	[OP_CALL] = "call",
	[OP_INDIRECT_JUMP] = "indirect_jump",
	[OP_ATOMIC] = "atomic",
	[OP_FENCE] = "fence",
	[OP_STRING] = "string",
	[OP_X87] = "x87",
	[OP_X87_DIVIDE] = "x87_divide",
	[OP_TRANSFER] = "transfer",
	[OP_MASK] = "mask",
	[OP_LOAD] = "load",
	[OP_STORE] = "store",
	[OP_FP_ADD] = "fp_add",
	[OP_FP_MULTIPLY] = "fp_multiply",
	[OP_FP_FMA] = "fp_fma",
	[OP_FP_MIX] = "fp_mix",
	[OP_DIVIDE_32] = "divide_fp32",
	[OP_DIVIDE_64] = "divide_fp64",
	[OP_SQRT_32] = "sqrt_fp32",
	[OP_SQRT_64] = "sqrt_fp64",
	[OP_VECTOR] = "vector",
	[OP_VECTOR_MIX] = "vector_mix",
	[OP_VECTOR_MULTIPLY] = "vector_multiply",
	[OP_SHUFFLE] = "shuffle",
	[OP_PERMUTE] = "permute",
	[OP_CONVERT] = "convert",
	[OP_GATHER] = "gather",
	[OP_SCATTER] = "scatter",
};

static bool has_width(enum op_class op, enum width width)
{
	return width == WIDTH_SCALAR ? op <= OP_SQRT_64 : op >= FIRST_CLASS_WITH_WIDTHS;
}

static bool is_in_sse2(enum op_class op, enum width width)
{
	return width <= WIDTH_128 && op != OP_MASK && op != OP_FP_FMA && op != OP_GATHER && op != OP_SCATTER;
}

// Its name is "latency" or "gap" for scalars, and "latency_256" and so on for vectors.
static struct core_figure op_figure(enum op_class op, enum width width, const char *name, size_t member)
{
	size_t offset = offsetof(struct core, ops) + (op * WIDTH_TILE + width) * sizeof(struct op_cost);
	struct core_figure figure = {op_names[op], "",          offset + member,
				     LEAST_CYCLES, MOST_CYCLES, is_in_sse2(op, width)};
	if (width == WIDTH_SCALAR)
		snprintf(figure.name, sizeof(figure.name), "%s", name);
	else
		snprintf(figure.name, sizeof(figure.name), "%s_%d", name, roof_width_bits[width]);
	return figure;
}

size_t core_list_figures(struct core_figure figures[MOST_CORE_FIGURES])
{
	memcpy(figures, named_figures, sizeof(named_figures));
	size_t count = ARRAY_LENGTH(named_figures);
	for (enum op_class op = 0; op < OP_CLASS_COUNT; op++) {
		for (enum width width = 0; width < WIDTH_TILE; width++) {
			if (!has_width(op, width))
				continue;
			figures[count++] = op_figure(op, width, "latency", offsetof(struct op_cost, latency));
			figures[count++] = op_figure(op, width, "gap", offsetof(struct op_cost, gap));
		}
	}
	return count;
}

double core_get(const struct core *core, const struct core_figure *figure)
{
	return *(const double *)((const char *)core + figure->offset);
}

void core_set(struct core *core, const struct core_figure *figure, double value)
{
	*(double *)((char *)core + figure->offset) = value;
}

struct core core_unknown(void)
{
	struct core core;
	for (size_t offset = 0; offset < sizeof(core); offset += sizeof(double))
		core_set(&core, &(struct core_figure){.offset = offset}, NAN);
	return core;
}
