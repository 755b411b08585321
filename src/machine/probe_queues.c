// Two chains of loads from DRAM take turns, with fillers between them. While the core can hold all fillers
// from one load to the next, the two misses overlap. With more fillers, the time doubles.
#ifdef __x86_64__

#include "machine/probe_template.h"
#include "machine/probes.h"

#define MOST_FILLERS 1024
#define FILLER_BYTES 3

// Besides its fillers, each half of the loop has this many instructions, and the window holds the next load
// too.
enum { OTHER_INSTRUCTIONS = 6, FEWEST_FILLERS = 8, LINES = 96, RUNS = 3 };

struct filled_walk {
	struct walk walk;
	size_t skipped_bytes; // of the fillers
	uint32_t stored;
};

_Static_assert(offsetof(struct filled_walk, skipped_bytes) == 24 &&
		       offsetof(struct filled_walk, stored) == 32,
	       "the kernels know these offsets");

// clang-format off
// Each half jumps into its fillers, so one kernel serves for any number of them.
#define HALF(chain, entry, label, fillers) \
	"mov (%%rsi), %%eax\nadd $4, %%rsi\nadd %%r8, %%rax\nmov (%%rax," chain "), " chain "\njmp *" entry "\n" \
	label ":\n" fillers
#define FILLED_KERNEL(name, fillers) \
	PROBE_KERNEL(name, \
		     "mov (%%rdi), %%r8\nmov 8(%%rdi), %%rsi\nmov 16(%%rdi), %%rbx\nshr %%rbx\n" \
		     "lea 2f(%%rip), %%r12\nadd 24(%%rdi), %%r12\nlea 3f(%%rip), %%r13\nadd 24(%%rdi), %%r13\n" \
		     "xor %%r10d, %%r10d\nxor %%r11d, %%r11d", \
		     HALF("%%r10", "%%r12", "2", fillers) HALF("%%r11", "%%r13", "3", fillers), "")

// These need no register and no port. Some cores pack neighbouring no-ops into one entry, so moves part them.
FILLED_KERNEL(fill_window, TIMES(512, "nopl (%%rax)\nmov %%rdx, %%rcx"))
FILLED_KERNEL(fill_store_queue, TIMES(MOST_FILLERS, "mov %%edx, 32(%%rdi)"))
// clang-format on

static double cycles_with_fillers(struct walks *walks, timed_kernel *kernel, size_t fillers)
{
	struct filled_walk filled = {.skipped_bytes = (MOST_FILLERS - fillers) * FILLER_BYTES};
	double cycles[RUNS];
	for (int run = 0; run < RUNS; run++)
		cycles[run] = cold_walk_cycles(&walks->dram, LINES, kernel, &filled.walk);
	return quantile(cycles, RUNS, 0.5);
}

static double most_fillers(struct walks *walks, timed_kernel *kernel)
{
	size_t fitting = FEWEST_FILLERS, too_many = MOST_FILLERS;
	double limit = 1.5 * cycles_with_fillers(walks, kernel, fitting);
	while (too_many - fitting > 2) {
		size_t fillers = (fitting + too_many) / 2;
		if (cycles_with_fillers(walks, kernel, fillers) < limit)
			fitting = fillers;
		else
			too_many = fillers;
	}
	return fitting;
}

void probe_queues(struct walks *walks, struct core *core)
{
	core->window = most_fillers(walks, fill_window) + OTHER_INSTRUCTIONS;
	core->store_queue = most_fillers(walks, fill_store_queue);
}

#endif
