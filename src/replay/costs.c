#include "replay/costs.h"

#include <math.h>

#include "util/util.h"

enum { LONG_QUOTIENT_BITS = 56 };

// Where a width has no figures, as scalar shuffles have none, the nearest that has stands in.
static struct op_cost figures_of(const struct core *core, enum op_class class, enum width width)
{
	for (int other = width; other >= WIDTH_SCALAR; other--)
		if (core->ops[class][other].gap > 0)
			return core->ops[class][other];
	return core->ops[class][WIDTH_128];
}

static bool is_fp_division(enum op_class class)
{
	return class >= OP_DIVIDE_32 && class <= OP_SQRT_64;
}

static bool is_fp_arithmetic(enum op_class class)
{
	return (class >= OP_FP_ADD && class <= OP_SQRT_64) || class == OP_X87 || class == OP_X87_DIVIDE;
}

// What the class would be, if divisions and roots cost as multiplications do.
static enum op_class without_divider(enum op_class class)
{
	if (is_fp_division(class))
		return OP_FP_MULTIPLY;
	return class == OP_DIVIDE_SHORT ? OP_MULTIPLY : class == OP_X87_DIVIDE ? OP_X87 : class;
}

static enum op_class port_of(enum op_class class)
{
	return is_fp_division(class) ? OP_DIVIDE_64 : class == OP_FP_FMA ? OP_FP_MULTIPLY : class;
}

static void add_port(struct class_cost *cost, int port, double gap, enum lifted lifted)
{
	cost->ports[cost->port_count] = port;
	cost->gaps[cost->port_count++] = cost_unless(gap, lifted);
}

static void add_group_ports(struct class_cost *cost, const struct core *core, enum op_class class,
			    enum width width)
{
	bool is_integer =
		class == OP_ADDRESS || class == OP_SHIFT || class == OP_MULTIPLY || class == OP_BRANCH;
	if (is_integer)
		add_port(cost, OP_INTEGER, figures_of(core, OP_INTEGER, width).gap, NO_INSTRUCTIONS);
	if (class >= OP_FP_ADD && class <= OP_FP_FMA)
		add_port(cost, OP_FP_MIX, figures_of(core, OP_FP_MIX, width).gap, NO_ARITHMETIC);
	if (class >= OP_FP_ADD && class <= OP_CONVERT)
		add_port(cost, OP_VECTOR_MIX, figures_of(core, OP_VECTOR_MIX, width).gap,
			 NO_INSTRUCTIONS | (is_fp_arithmetic(class) ? NO_ARITHMETIC : 0));
}

// Vector loads and stores have fewer ports than others, among the same ones.
static void add_memory_ports(struct class_cost *cost, const struct core *core, enum op_class class,
			     enum width width)
{
	add_port(cost, class, figures_of(core, class, WIDTH_SCALAR).gap, NO_INSTRUCTIONS);
	if (width != WIDTH_SCALAR)
		add_port(cost, class == OP_LOAD ? VECTOR_LOAD_PORT : VECTOR_STORE_PORT,
			 figures_of(core, class, width).gap, NO_INSTRUCTIONS);
}

static void price_class(struct class_cost *cost, const struct core *core, enum op_class class,
			enum width width)
{
	struct op_cost own = figures_of(core, class, width),
		       cheap = figures_of(core, without_divider(class), width);
	cost->latency = cost_unless(class == OP_BRANCH ? 1 : own.latency, NO_DEPENDENCY);
	cost->scheduler = class >= OP_X87 && class != OP_LOAD && class != OP_STORE ? SCHEDULER_VECTOR
										   : SCHEDULER_INTEGER;
	if (class == OP_LOAD || class == OP_STORE) {
		add_memory_ports(cost, core, class, width);
		return;
	}
	// A move takes no more than its slot.
	if (class != OP_MOVE)
		add_port(cost, port_of(class), own.gap,
			 is_fp_arithmetic(class) ? NO_ARITHMETIC : NO_INSTRUCTIONS);
	add_group_ports(cost, core, class, width);
	if (without_divider(class) != class) {
		cost->latency.in[CAUSE_DIVIDER] = (float)fmax(cheap.latency, 0);
		cost->gaps[0].in[CAUSE_DIVIDER] = (float)fmax(cheap.gap, 0);
	}
	// The divider is a cause of its own, and not one of the other ports.
	if (class == OP_DIVIDE_SHORT)
		cost->gaps[0].in[CAUSE_INSTRUCTIONS] = cost->gaps[0].in[AS_IT_IS];
}

static struct stall price_quotient_bit(const struct core *core)
{
	struct op_cost low = core->ops[OP_DIVIDE_SHORT][WIDTH_SCALAR],
		       high = core->ops[OP_DIVIDE_LONG][WIDTH_SCALAR];
	enum lifted no_divider = SCENARIO_BIT(CAUSE_DIVIDER) | SCENARIO_BIT(PERFECT_CORE);
	return (struct stall){
		cost_unless((high.latency - low.latency) / LONG_QUOTIENT_BITS, no_divider | NO_DEPENDENCY),
		cost_unless((high.gap - low.gap) / LONG_QUOTIENT_BITS, no_divider)};
}

// An assist of a hundred cycles runs alone, while one or two more only lengthen the instruction.
static struct stall price_denormal(const struct core *core, double cycles)
{
	return (struct stall){cost_unless(cycles, NO_DENORMALS),
			      cost_unless(cycles > core->mispredict ? cycles : 0, NO_DENORMALS)};
}

static struct times price_jump(const struct core *core, enum op_class class, double share)
{
	return cost_unless(share * core->ops[class][WIDTH_SCALAR].gap, NO_INSTRUCTIONS);
}

struct costs *costs_of(const struct core *core)
{
	struct costs *costs = xcalloc(1, sizeof(*costs));
	costs->core = core;
	for (enum op_class class = 0; class < OP_CLASS_COUNT; class ++)
		for (enum width width = 0; width < WIDTH_TILE; width++)
			price_class(&costs->classes[class][width], core, class, width);
	costs->slot = cost_unless(1 / core->issue_width, NO_INSTRUCTIONS);
	costs->taken_branch = price_jump(core, OP_TAKEN_BRANCH, 1);
	costs->call = price_jump(core, OP_CALL, 0.5);
	costs->indirect_jump = price_jump(core, OP_INDIRECT_JUMP, 1);
	costs->mispredict = cost_unless(core->mispredict, NO_BRANCHES);
	costs->quotient_bit = price_quotient_bit(core);
	costs->denormal_add = price_denormal(core, core->denormal_add);
	costs->denormal_multiply = price_denormal(core, core->denormal_multiply);
	costs->computed_forward = cost_unless(core->computed_forward, NO_DEPENDENCY);
	costs->failed_forward = cost_unless(core->failed_forward, NO_DEPENDENCY);
	costs->split_load = cost_unless(core->split_load_gap, NO_INSTRUCTIONS);
	costs->split_store = cost_unless(core->split_store_gap, NO_INSTRUCTIONS);
	costs->scheduler_shares[SCHEDULER_INTEGER] = (float)fmax(1 / core->integer_scheduler, 0);
	costs->scheduler_shares[SCHEDULER_VECTOR] = (float)fmax(1 / core->vector_scheduler, 0);
	costs->latency = cost_unless(1, NO_LATENCY);
	costs->tlb = cost_unless(1, NO_TLB);
	costs->conflicts = cost_unless(1, NO_CONFLICTS);
	costs->sharing = cost_unless(1, NO_SHARING);
	return costs;
}
