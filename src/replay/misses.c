#include "replay/misses.h"

#include <math.h>
#include <stdlib.h>

#include "replay/address_map.h"
#include "replay/levels.h"

// Prefetchers stay within a page, so they gain nothing on a stride of more than half of one.
enum { LONGEST_PREFETCHED_STRIDE = SMALL_PAGE / 2 };

// The lines of a column were last used together, so this many in a row come from one level.
enum { COLUMN_LINES = 256 };

struct fetch {
	struct memory_system *memory;
	const struct costs *costs;
	struct site *site;
	const struct data_access *access;
	const struct times *entered;
	struct times *time;
	double draw;
	bool is_stream;
};

// Steps of the golden ratio cover the interval more evenly than chance would.
static double next_draw(struct site *site, const struct data_access *access)
{
	if (access->new_lines && access->pattern == PATTERN_STRIDED && site->strided_lines++ % COLUMN_LINES)
		return site->draw;
	site->draw += 0.6180339887498949;
	site->draw -= site->draw >= 1;
	return site->draw;
}

static enum level level_drawn(const struct site *site, double draw)
{
	enum level level = LEVEL_DRAM;
	while (level > LEVEL_L1 && draw >= site->reaches[level])
		level--;
	return level;
}

static void transfer(const struct fetch *fetch, enum level level, double cycles, double used_cycles)
{
	struct site *site = fetch->site;
	struct transfers *transfers = &site->loop->latest.transfers;
	const struct data_access *access = fetch->access;
	site->blame[CAUSE_BANDWIDTH] += cycles;
	site->blame[CAUSE_PARTIAL_LINES] += cycles - used_cycles;
	if (!fetch->memory->is_timed)
		return;
	transfers->at_bandwidth +=
		access->pattern == PATTERN_STRIDED && !fetch->is_stream && access->new_lines
			? site->loop->line_cycles[level]
			: cycles;
	transfers->all.cycles += cycles;
	transfers->all.used_cycles += used_cycles;
	if (level == LEVEL_DRAM && access->pattern != PATTERN_SCATTERED && !access->is_prefetch) {
		transfers->from_dram.cycles += cycles;
		transfers->from_dram.used_cycles += used_cycles;
	}
}

// A stream only takes bandwidth, so it can pay the mean of all levels.
static void stream(const struct fetch *fetch)
{
	const struct site *site = fetch->site;
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT && site->reaches[level] > 0; level++) {
		double cycles = fetch->access->new_lines * site_share_served(site, level) *
				site->loop->line_cycles[level];
		transfer(fetch, level, cycles, cycles * site_share_used(site, level));
	}
}

// `counted` is 1 in each scenario in which the stall counts in full.
static void stall(const struct fetch *fetch, struct times *buffers, struct op_cost cost,
		  const struct times *counted)
{
	wait_for(buffers, fetch->entered);
	wait_for(fetch->time, buffers);
	delay_times(buffers, counted, (float)fmax(cost.gap, 0));
	// A store waits in its queue, which the gap of stores allows for.
	if (fetch->access->loads)
		delay_times(fetch->time, counted, (float)fmax(cost.latency, 0));
}

static struct op_cost cost_of_miss(const struct fetch *fetch, enum level level)
{
	const struct core *core = fetch->costs->core;
	struct miss_cost miss = core->misses[core->misses[level].latency > 0 ? level : LEVEL_DRAM];
	return (struct op_cost){miss.latency - core->ops[OP_LOAD][WIDTH_SCALAR].latency,
				fetch->access->stores ? miss.store_gap : miss.load_gap};
}

static void miss_scattered(const struct fetch *fetch, enum level level)
{
	struct op_cost cost = cost_of_miss(fetch, level);
	stall(fetch, &fetch->memory->miss_buffers, cost, &fetch->costs->latency);
	fetch->site->blame[CAUSE_LATENCY] += fetch->access->loads ? cost.latency : cost.gap;
	double cycles = fetch->site->loop->line_cycles[level];
	transfer(fetch, level, cycles, cycles * site_share_used(fetch->site, level));
}

static double gap_in_one_set(const struct fetch *fetch)
{
	const struct core *core = fetch->costs->core;
	return fetch->access->is_dirtied ? core->conflict_store_gap : core->conflict_load_gap;
}

// A set of L1 takes in lines only so fast, wherever they come from. A stride of 4096 bytes sends them all to
// one set, 2048 to two, and so on.
static void crowd_sets(const struct fetch *fetch, double share_used)
{
	uint64_t stride = fetch->site->stride | SMALL_PAGE, alignment = stride & -stride;
	double gap = gap_in_one_set(fetch) * (double)alignment / SMALL_PAGE;
	struct times counted = fetch->costs->conflicts;
	counted.in[CAUSE_PARTIAL_LINES] = (float)share_used;
	stall(fetch, &fetch->memory->crowded_sets, (struct op_cost){0, gap}, &counted);
	fetch->site->blame[CAUSE_CONFLICTS] += fmax(gap, 0);
}

// Lines that are far apart come no faster than scattered ones. If only the bytes that are used moved, there
// would be fewer lines to wait for.
static void miss_strided(const struct fetch *fetch, enum level level)
{
	struct op_cost cost = cost_of_miss(fetch, level);
	double used = site_share_used(fetch->site, LEVEL_L2), cycles = fetch->site->loop->line_cycles[level];
	if (llabs(fetch->site->stride) > LONGEST_PREFETCHED_STRIDE) {
		struct times counted = fetch->costs->latency;
		counted.in[CAUSE_PARTIAL_LINES] = (float)used;
		stall(fetch, &fetch->memory->miss_buffers, (struct op_cost){cost.latency, 0}, &counted);
		fetch->site->blame[CAUSE_LATENCY] += cost.latency;
	}
	crowd_sets(fetch, used);
	transfer(fetch, level, fmax(cycles, cost.gap),
		 fmax(cycles * site_share_used(fetch->site, level), cost.gap * used));
}

// Returns the level that serves a line which `level` would have, were it fully associative.
static enum level conflict(const struct fetch *fetch, enum level level)
{
	const struct data_access *access = fetch->access;
	bool in_l1 = level == LEVEL_L1 && access->conflicts_in_l1;
	bool in_l2 = (in_l1 || level == LEVEL_L2) && access->conflicts_in_l2;
	if (!in_l1 && !in_l2)
		return level;
	struct op_cost cost = cost_of_miss(fetch, in_l2 ? LEVEL_L3 : LEVEL_L2);
	if (in_l1)
		cost.gap = fmax(cost.gap, gap_in_one_set(fetch));
	stall(fetch, &fetch->memory->miss_buffers, cost, &fetch->costs->conflicts);
	fetch->site->blame[CAUSE_CONFLICTS] += cost.gap;
	fetch->site->l2_conflict_cycles += in_l2 ? cost.gap : 0;
	return in_l2 ? LEVEL_L3 : LEVEL_L2;
}

static enum page_state page_state_drawn(const struct fetch *fetch)
{
	if (fetch->access->page_state != PAGE_NEW)
		return fetch->access->page_state;
	if (1 - fetch->draw <= fetch->site->in_first_tlb)
		return PAGE_IN_FIRST_TLB;
	return 1 - fetch->draw <= fetch->site->in_second_tlb ? PAGE_IN_SECOND_TLB : PAGE_IN_NO_TLB;
}

static void translate(const struct fetch *fetch, enum level level)
{
	const struct core *core = fetch->costs->core;
	enum page_state state = page_state_drawn(fetch);
	// A line in L1 was used too lately for its page to have left the TLB.
	if (state == PAGE_IN_FIRST_TLB || (level == LEVEL_L1 && fetch->access->page_state == PAGE_NEW))
		return;
	struct op_cost cost = state == PAGE_IN_SECOND_TLB ? core->second_tlb
			      : level == LEVEL_DRAM       ? core->far_walk
							  : core->near_walk;
	struct times counted = fetch->costs->tlb;
	if (fetch->access->pattern == PATTERN_STRIDED && level > LEVEL_L1)
		counted.in[CAUSE_PARTIAL_LINES] = (float)site_share_used(fetch->site, LEVEL_L2);
	stall(fetch, &fetch->memory->page_walkers, cost, &counted);
	fetch->site->blame[CAUSE_TLB] += fmax(cost.latency, 0);
}

// The prefetchers knew of a stream long before the excerpt began.
static bool is_first_of_stream(const struct fetch *fetch)
{
	return !fetch->memory->is_timed && fetch->site->scattered_lines < fetch->site->new_lines / 2;
}

enum level memory_fetch(struct memory_system *memory, const struct costs *costs, struct site *site,
			const struct data_access *access, const struct times *entered, struct times *time)
{
	struct fetch fetch = {memory, costs, site, access, entered, time, next_draw(site, access), false};
	if (access->is_nontemporal) {
		double cycles = access->bytes * site->loop->nontemporal_cycles;
		transfer(&fetch, LEVEL_DRAM, cycles, cycles);
		return LEVEL_DRAM;
	}
	enum level level = access->new_lines ? level_drawn(site, fetch.draw) : LEVEL_L1;
	// The measured bandwidths include a stream's few TLB misses.
	fetch.is_stream =
		access->new_lines && (access->pattern == PATTERN_SEQUENTIAL || is_first_of_stream(&fetch));
	if (!fetch.is_stream)
		translate(&fetch, level);
	if (fetch.is_stream)
		stream(&fetch);
	else if (level > LEVEL_L1)
		(access->pattern == PATTERN_STRIDED ? miss_strided : miss_scattered)(&fetch, level);
	return conflict(&fetch, level);
}

// A core keeps a line for a while, and then is without it for `line_move`. Where an access takes `alone`
// cycles without a rival and `contended` with one, it has the line for alone / contended of the time.
static double holding_cycles(const struct core *core, const struct op *op)
{
	bool is_atomic = op->class == OP_ATOMIC;
	double alone = is_atomic ? core->ops[OP_ATOMIC][WIDTH_SCALAR].gap
				 : core->ops[OP_STORE][WIDTH_SCALAR].latency + 1;
	double contended = is_atomic ? core->contended_atomic : core->contended_store;
	return contended > alone ? core->line_move * alone / (contended - alone) : INFINITY;
}

// The line is lost at the same accesses in every scenario, or a faster core would seem to cure the sharing.
void memory_contend(struct memory_system *memory, const struct costs *costs, struct site *site,
		    const struct data_access *access, struct times *time)
{
	double move = costs->core->line_move;
	double *held_until = &memory->held_until[scatter(access->address / CACHE_LINE, CONTENDED_LINES)];
	if (!(move > 0) || time->in[AS_IT_IS] < *held_until)
		return;
	delay_times(time, &costs->sharing, (float)move);
	site->blame[CAUSE_SHARING] += move;
	*held_until = time->in[AS_IT_IS] + holding_cycles(costs->core, site->op);
}
