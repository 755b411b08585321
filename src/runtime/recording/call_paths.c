#include "runtime/recording/call_paths.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/recording/python.h"
#include "runtime/recording/records.h"

enum {
	MOST_FRAMES = 1 << 20,
	MOST_SCRIPT_FRAMES = 2048,
	DEEP_FRAMES = 256, // after each so many, a walk tries to take its rest from the one before
	FILTER_WORDS = 16,
	WORD_BITS = 64,
};

// Calls or lines of a script, the innermost first.
struct stack_walk {
	int count;
	uint32_t steps[MAX_PATH_CALLS];
	uintptr_t slots[MAX_PATH_CALLS]; // of the calls' return addresses
	uint64_t filter[FILTER_WORDS];   // has a bit for each of the steps
};

_Static_assert((int)NO_CALL == (int)NO_SCRIPT_LINE, "keep() leaves out both");

static void begin(struct stack_walk *walk)
{
	walk->count = 0;
	memset(walk->filter, 0, sizeof(walk->filter));
}

static void keep(struct stack_walk *walk, uint32_t step, uintptr_t slot)
{
	if (step == NO_CALL)
		return;
	uint64_t *word = &walk->filter[step / WORD_BITS % FILTER_WORDS], bit = 1ul << step % WORD_BITS;
	for (int i = *word & bit ? walk->count : 0; i-- > 0;)
		if (walk->steps[i] == step)
			return;
	*word |= bit;
	// The two ends of a long path say the most, so it loses its middle.
	if (walk->count == MAX_PATH_CALLS) {
		walk->count--;
		for (int i = MAX_PATH_CALLS / 2; i < walk->count; i++) {
			walk->steps[i] = walk->steps[i + 1];
			walk->slots[i] = walk->slots[i + 1];
		}
	}
	walk->steps[walk->count] = step;
	walk->slots[walk->count++] = slot;
}

// In a deep recursion, the calls that led into it are those of the latest walk if their return addresses are
// still in place. Returns false if they are not.
static bool finish_as_before(struct stack_walk *walk, const struct thread_paths *latest,
			     const struct stack_frame *frame)
{
	int outer = 0;
	for (; outer < latest->count && latest->calls[outer] != frame->call; outer++)
		if (latest->slots[outer] < frame->sp ||
		    peek_word(latest->slots[outer]) != process.data->calls[latest->calls[outer]].address + 1)
			return false;
	if (outer == latest->count)
		return false;
	while (outer-- > 0)
		keep(walk, latest->calls[outer], latest->slots[outer]);
	return true;
}

static void walk_stack(struct stack_walk *walk, struct thread_paths *latest, struct unwind_registers top,
		       int skipped)
{
	begin(walk);
	if (skipped < 0)
		keep(walk, call_before(top.pc), return_slot_for(top.sp));
	struct stack_frame frame = unwind_start(top);
	for (int depth = 1; depth < MOST_FRAMES && unwind_step(&frame); depth++) {
		if (depth > skipped)
			keep(walk, frame.call, frame.return_slot);
		if (depth % DEEP_FRAMES == 0 && finish_as_before(walk, latest, &frame))
			return;
	}
	if (walk->count && unwind_is_outermost(&frame))
		latest->outermost_slot = return_slot_for(frame.sp);
}

static void note_frame(uint32_t path, uint32_t bytes)
{
	uint32_t *known = &process.data->call_paths[path].frame_bytes;
	if (*known != bytes) // other threads are reading it
		*known = bytes;
}

static uint32_t number_calls(struct thread_paths *latest, const struct stack_walk *walk)
{
	uint32_t path = NO_PATH;
	bool is_as_before = true;
	for (int i = 0, from = walk->count - 1; from >= 0; i++, from--) {
		is_as_before &= i < latest->count && latest->calls[i] == walk->steps[from];
		if (i > 0)
			note_frame(path, walk->slots[from + 1] - walk->slots[from]);
		if (!is_as_before) {
			latest->calls[i] = walk->steps[from];
			latest->paths[i] = records_path(path, PATH_CALL, walk->steps[from]);
		}
		latest->slots[i] = walk->slots[from];
		path = latest->paths[i];
	}
	latest->count = walk->count;
	return path;
}

static uint32_t script_path(uintptr_t thread_state, peek_function *read)
{
	struct python_walk python = python_walk_start(thread_state, read);
	if (!python.frame)
		return NO_PATH;
	struct stack_walk walk;
	begin(&walk);
	for (int depth = 0; python.frame && depth < MOST_SCRIPT_FRAMES; depth++)
		keep(&walk, python_walk_step(&python), 0);
	uint32_t path = NO_PATH;
	while (walk.count > 0)
		path = records_path(path, PATH_SCRIPT_LINE, walk.steps[--walk.count]);
	return path;
}

// A running thread's registers are out of reach, so its stack is read from the outside in: the walks that it
// made itself have shown how far below each return address the next one lies.
static uint32_t calls_of_other(uintptr_t slot)
{
	uint32_t path = NO_PATH;
	uintptr_t word;
	for (int depth = 0; depth < MAX_PATH_CALLS && peek_at_other_thread(&word, slot, sizeof(word));
	     depth++) {
		uint32_t call = call_before(word);
		if (call == NO_CALL)
			break;
		path = records_path(path, PATH_CALL, call);
		if (!process.data->call_paths[path].frame_bytes)
			break;
		slot -= process.data->call_paths[path].frame_bytes;
	}
	return path;
}

// The workers of OpenMP and of BLAS libraries work for whatever the thread that started them is calling.
// Where a sandbox hides that, its latest sample has to do.
static uint32_t path_of_starter(const struct thread *thread)
{
	const struct thread *starter = __atomic_load_n(&thread->regions.parent, __ATOMIC_RELAXED);
	if (!starter)
		return NO_PATH;
	struct call_path path = starter->paths.latest;
	uint32_t calls = calls_of_other(starter->paths.outermost_slot);
	if (calls != NO_PATH) {
		path.calls = calls;
		path.script = script_path(starter->paths.python_state, peek_at_other_thread);
	}
	return call_path_number(path);
}

struct call_path call_path_find(struct thread *thread, struct unwind_registers top, int skipped)
{
	struct thread_paths *paths = &thread->paths;
	struct stack_walk walk;
	walk_stack(&walk, paths, top, skipped);
	uint32_t calls = number_calls(paths, &walk);
	paths->python_state = python_own_thread_state(paths->python_state);
	uint32_t script = script_path(paths->python_state, peek);
	// A thread that runs Python has its own lines.
	return paths->latest = (struct call_path){calls, script, script ? NO_PATH : path_of_starter(thread)};
}

struct call_path call_path_add(struct call_path path, uintptr_t return_address)
{
	uint32_t call = call_before(return_address);
	if (call != NO_CALL)
		path.calls = records_path(path.calls, PATH_CALL, call);
	return path;
}

uint32_t call_path_number(struct call_path path)
{
	uint32_t number = path.script ? records_path(path.calls, PATH_SCRIPT, path.script) : path.calls;
	return path.starter ? records_path(number, PATH_STARTER, path.starter) : number;
}

uint32_t call_path_here(struct thread *thread)
{
	return call_path_number(call_path_find(thread, cpu_unwind_registers(&thread->cpu, 0), 0));
}

void call_paths_thread_starts(struct thread *thread)
{
	struct thread_paths *paths = &thread->paths;
	paths->count = 0;
	paths->outermost_slot = paths->python_state = 0;
	paths->latest = (struct call_path){.calls = NO_PATH};
}
