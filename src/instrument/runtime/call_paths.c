#include "instrument/runtime/call_paths.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/peek.h"
#include "instrument/runtime/records.h"
#include "instrument/runtime/thread.h"

enum { MOST_FRAMES = 1 << 20, FILTER_WORDS = 16, WORD_BITS = 64 };

// The innermost first.
struct walk {
	int count;
	uint32_t calls[MAX_PATH_CALLS];
	uintptr_t slots[MAX_PATH_CALLS];
	uint64_t filter[FILTER_WORDS]; // has a bit for each of the calls
};

static void keep(struct walk *walk, const struct site *site, uintptr_t slot)
{
	if (!site || site->call == NO_CALL)
		return;
	uint64_t *word = &walk->filter[site->call / WORD_BITS % FILTER_WORDS],
		 bit = 1ul << site->call % WORD_BITS;
	for (int i = *word & bit ? walk->count : 0; i-- > 0;)
		if (walk->calls[i] == site->call)
			return;
	*word |= bit;
	// The two ends of a long path say the most, so it loses its middle.
	if (walk->count == MAX_PATH_CALLS) {
		walk->count--;
		for (int i = MAX_PATH_CALLS / 2; i < walk->count; i++) {
			walk->calls[i] = walk->calls[i + 1];
			walk->slots[i] = walk->slots[i + 1];
		}
	}
	walk->calls[walk->count] = site->call;
	walk->slots[walk->count++] = slot;
}

static void walk_stack(struct walk *walk, struct stack_top top, int skipped)
{
	walk->count = 0;
	memset(walk->filter, 0, sizeof(walk->filter));
	if (skipped < 0)
		keep(walk, site_before(top.pc), top.sp - sizeof(uintptr_t));
	struct stack_frame frame = unwind_start(top);
	for (int depth = 0; depth < MOST_FRAMES && unwind_step(&frame); depth++)
		if (depth >= skipped)
			keep(walk, frame.site, return_slot(&frame));
}

static void note_frame(uint32_t path, uint32_t bytes)
{
	uint32_t *known = &process.data->call_paths[path].frame_bytes;
	if (*known != bytes) // other threads are reading it
		*known = bytes;
}

static uint32_t number_calls(struct thread_paths *latest, const struct walk *walk)
{
	uint32_t path = NO_PATH;
	bool is_as_before = true;
	for (int i = 0, from = walk->count - 1; from >= 0; i++, from--) {
		is_as_before &= i < latest->count && latest->calls[i] == walk->calls[from];
		if (i > 0)
			note_frame(path, walk->slots[from + 1] - walk->slots[from]);
		if (!is_as_before) {
			latest->calls[i] = walk->calls[from];
			latest->paths[i] = records_path(path, PATH_CALL, walk->calls[from]);
		}
		path = latest->paths[i];
	}
	latest->count = walk->count;
	if (walk->count)
		latest->outermost_slot = walk->slots[walk->count - 1];
	return latest->latest = path;
}

// A running thread's registers are out of reach, so its stack is read from the outside in: the walks that it
// made itself have shown how far below each return address the next one lies.
static uint32_t calls_of_other(const struct thread_paths *other)
{
	uint32_t path = NO_PATH;
	uintptr_t slot = other->outermost_slot, word;
	for (int depth = 0; depth < MAX_PATH_CALLS && peek_at_other_thread(&word, slot, sizeof(word));
	     depth++) {
		const struct site *site = site_before(word);
		if (!site || site->call == NO_CALL)
			break;
		path = records_path(path, PATH_CALL, site->call);
		if (!process.data->call_paths[path].frame_bytes)
			break;
		slot -= process.data->call_paths[path].frame_bytes;
	}
	return path == NO_PATH ? other->latest : path;
}

// The workers of OpenMP and of BLAS libraries work for whatever the thread that started them is calling.
static uint32_t path_of_starter(const struct thread *thread)
{
	const struct thread *starter = __atomic_load_n(&thread->regions.parent, __ATOMIC_RELAXED);
	if (!starter)
		return NO_PATH;
	return call_path_number((struct call_path){.calls = calls_of_other(&starter->paths),
						   .starter = starter->paths.starter});
}

struct call_path call_path_find(struct thread *thread, struct stack_top top, int skipped)
{
	struct walk walk;
	walk_stack(&walk, top, skipped);
	thread->paths.starter = path_of_starter(thread);
	return (struct call_path){.calls = number_calls(&thread->paths, &walk),
				  .starter = thread->paths.starter};
}

struct call_path call_path_add(struct call_path path, uintptr_t return_address)
{
	const struct site *site = site_before(return_address);
	if (site && site->call != NO_CALL)
		path.calls = records_path(path.calls, PATH_CALL, site->call);
	return path;
}

uint32_t call_path_number(struct call_path path)
{
	return path.starter ? records_path(path.calls, PATH_STARTER, path.starter) : path.calls;
}

uint32_t call_path_here(struct thread *thread)
{
	const struct cpu *cpu = &thread->cpu;
	struct stack_top top = {cpu->pc, cpu->registers[RSP], cpu->registers[RBP]};
	return call_path_number(call_path_find(thread, top, 0));
}

void call_paths_thread_born(struct thread *thread)
{
	struct thread_paths *paths = &thread->paths;
	paths->count = 0;
	paths->outermost_slot = 0;
	paths->latest = paths->starter = NO_PATH;
}
