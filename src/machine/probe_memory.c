// The costs of misses in caches and TLBs, from walks over lines that are known to be at one level.
#ifdef __x86_64__

#include <math.h>
#include <sys/mman.h>

#include "machine/probes.h"

// A run in DRAM has few enough lines for their pages to fit a TLB, and many more than can be in flight.
enum { COLD_LINES = 1024, COLD_CHAIN_LINES = 256, COLD_RUNS = 3 };

// Every first-level TLB holds 16 pages, and none holds 256. One line from each of 256 pages still fits L1.
enum { FEW_PAGES = 16, PAGES_BEYOND_FIRST_TLB = 256 };

enum { COLUMN_ROWS = 64 };

static void load_in_chain(size_t iterations, void *data)
{
	const struct walk walk = *(struct walk *)data;
	uint64_t zero = 0;
	for (size_t iteration = 0; iteration < iterations; iteration++)
		for (size_t i = 0; i < walk.count; i++)
			__asm__ volatile("mov (%1,%0), %0" : "+r"(zero) : "r"(walk.base + walk.offsets[i]));
}

// A program uses what it loads, and the instructions that wait for it take up room in the core.
static inline uint64_t add_word(uint64_t sum, const char *word)
{
	__asm__ volatile("add %1, %0" : "+r"(sum) : "m"(*(const uint64_t *)word));
	return sum;
}

static void load_apart(size_t iterations, void *data)
{
	const struct walk walk = *(struct walk *)data;
	uint64_t sum = 0;
	for (size_t iteration = 0; iteration < iterations; iteration++) {
		for (size_t i = 0; i < walk.count; i++)
			sum = add_word(sum, walk.base + walk.offsets[i]);
	}
}

static void store_apart(size_t iterations, void *data)
{
	const struct walk walk = *(struct walk *)data;
	for (size_t iteration = 0; iteration < iterations; iteration++) {
		for (size_t i = 0; i < walk.count; i++)
			((volatile uint64_t *)(walk.base + walk.offsets[i]))[1] = i;
	}
	// The last stores would otherwise still be under way when the time is read.
	__asm__ volatile("mfence" : : : "memory");
}

// An iteration goes down each column of a matrix whose rows are one page long.
static void load_columns(size_t iterations, void *matrix)
{
	uint64_t sum = 0;
	for (size_t iteration = 0; iteration < iterations; iteration++) {
		for (char *top = matrix; top < (char *)matrix + SMALL_PAGE; top += sizeof(uint64_t))
			for (size_t row = 0; row < COLUMN_ROWS; row++)
				sum = add_word(sum, top + row * SMALL_PAGE);
	}
}

static void store_columns(size_t iterations, void *matrix)
{
	for (size_t iteration = 0; iteration < iterations; iteration++) {
		for (char *top = matrix; top < (char *)matrix + SMALL_PAGE; top += sizeof(uint64_t))
			for (size_t row = 0; row < COLUMN_ROWS; row++)
				*(volatile uint64_t *)(top + row * SMALL_PAGE) = 0;
	}
}

static void touch_pages(size_t pages, void *start)
{
	for (size_t page = 0; page < pages; page++)
		((volatile char *)start)[page * SMALL_PAGE] = 1;
}

static double warm_cycles(timed_kernel *kernel, struct walk walk)
{
	return stopwatch_cycles(kernel, &walk) / walk.count;
}

static double cold_cycles(timed_kernel *kernel, struct cold_walk *cold)
{
	struct walk walk;
	double cycles[COLD_RUNS];
	for (int run = 0; run < COLD_RUNS; run++)
		cycles[run] = cold_walk_cycles(cold, kernel == load_in_chain ? COLD_CHAIN_LINES : COLD_LINES,
					       kernel, &walk);
	return quantile(cycles, COLD_RUNS, 0.5);
}

// The cost of address translation: the latency with each line on a page of its own, less that with the lines
// packed together.
static double translation_cycles(struct walks *walks, char *start, size_t pages)
{
	double spread = warm_cycles(load_in_chain, walks_over_pages(walks, start, pages));
	size_t lines = pages <= PAGES_BEYOND_FIRST_TLB ? FEW_PAGES : pages;
	return spread - warm_cycles(load_in_chain, walks_over_lines(walks, lines));
}

// This is 0 on huge pages, but the system may grant none, and a hypervisor may back them with small ones.
// A walk in L2 has so few pages that most of them stay in the first TLB.
static double translation_cycles_of(struct walks *walks, struct walk walk)
{
	size_t pages = walk.count * LINE_PAIR / SMALL_PAGE;
	if (pages < PAGES_BEYOND_FIRST_TLB)
		return 0;
	return fmax(0, translation_cycles(walks, walks->huge.start, (size_t)fmin(pages, MOST_NEAR_PAGES)));
}

static void probe_caches(struct walks *walks, struct core *core)
{
	for (enum level level = LEVEL_L2; level < LEVEL_DRAM; level++) {
		struct walk walk = walks->cached[level];
		if (walk.count == 0)
			continue;
		core->misses[level].load_gap = warm_cycles(load_apart, walk);
		core->misses[level].latency =
			warm_cycles(load_in_chain, walk) - translation_cycles_of(walks, walk);
		core->misses[level].store_gap = warm_cycles(store_apart, walk);
	}
	char *matrix = walks_any_pages(walks);
	const double elements = COLUMN_ROWS * (double)SMALL_PAGE / sizeof(uint64_t);
	core->conflict_load_gap = stopwatch_cycles(load_columns, matrix) / elements;
	core->conflict_store_gap = stopwatch_cycles(store_columns, matrix) / elements;
}

static void probe_dram(struct walks *walks, struct core *core)
{
	struct miss_cost *dram = &core->misses[LEVEL_DRAM];
	dram->latency = cold_cycles(load_in_chain, &walks->dram);
	dram->load_gap = cold_cycles(load_apart, &walks->dram);
	dram->store_gap = cold_cycles(store_apart, &walks->dram);
	cold_walk_warm_page_tables(&walks->far);
	core->far_walk.latency = cold_cycles(load_in_chain, &walks->far) - dram->latency;
	core->far_walk.gap = cold_cycles(load_apart, &walks->far);
}

// Finds the most pages whose translation takes under `limit` cycles, by bisection to within 3%.
static double tlb_pages(struct walks *walks, double fitting, double too_many, double limit)
{
	while (too_many > 1.03 * fitting) {
		double pages = sqrt(fitting * too_many);
		if (translation_cycles(walks, walks_any_pages(walks), (size_t)pages) < limit)
			fitting = pages;
		else
			too_many = pages;
	}
	return round(fitting);
}

static struct op_cost tlb_miss_cost(struct walks *walks, size_t pages)
{
	char *start = walks_any_pages(walks);
	double latency = translation_cycles(walks, start, pages);
	return (struct op_cost){latency, warm_cycles(load_apart, walks_over_pages(walks, start, pages))};
}

// A TLB counts as full when a quarter of the loads miss it.
static void probe_tlbs(struct walks *walks, struct core *core)
{
	core->second_tlb = tlb_miss_cost(walks, PAGES_BEYOND_FIRST_TLB);
	core->near_walk = tlb_miss_cost(walks, MOST_NEAR_PAGES);
	double second = core->second_tlb.latency, walk = core->near_walk.latency;
	core->first_tlb_pages = tlb_pages(walks, FEW_PAGES, PAGES_BEYOND_FIRST_TLB, second / 4);
	core->second_tlb_pages =
		tlb_pages(walks, PAGES_BEYOND_FIRST_TLB, MOST_NEAR_PAGES, second + (walk - second) / 4);
}

static double page_fault_cycles(void)
{
	enum { PAGES = 256, BYTES = PAGES * SMALL_PAGE };
	void *start = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return NAN;
	madvise(start, BYTES, MADV_NOHUGEPAGE);
	double seconds = stopwatch_seconds(touch_pages, PAGES, start);
	munmap(start, BYTES);
	return seconds * stopwatch_hertz() / PAGES;
}

void probe_memory(struct walks *walks, struct core *core)
{
	probe_tlbs(walks, core);
	probe_caches(walks, core);
	probe_dram(walks, core);
	core->page_fault = page_fault_cycles();
}

#endif
