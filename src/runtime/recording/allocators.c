#include "runtime/recording/allocators.h"

#include "runtime/base/base.h"
#include "runtime/base/peek.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/recording/arrays.h"
#include "runtime/translation/blocks.h"
#include "runtime/translation/code_map.h"

enum { MAX_HOOKS = 8192 };
enum { LEAST_LARGE_BYTES = PAGE_BYTES, LEAST_SAMPLE_BYTES = 64 << 10, MOST_SAMPLE_BYTES = 1 << 30 };
// So many samples in a row from one call are unlikely by chance. Even if that call allocates 80% of the
// bytes, the chance is 0.8^16, or 3%.
enum { CONVINCING_RUN = 16 };
// What an allocator may add to a small block, for its header and alignment.
enum { BLOCK_OVERHEAD_BYTES = 32 };
// Following calls may take 1 / TIME_PARTS of a thread's time, averaged over SAVED_UP_CYCLES.
enum { TIME_PARTS = 100, SAVED_UP_CYCLES = 1 << 24 };
// The cost of entering and leaving the runtime, which falls outside the cycles that are measured here.
enum { TRIP_CYCLES = 400 };

static struct {
	uintptr_t pc;
	enum hook hook;
} hooks[MAX_HOOKS]; // in order
static int hook_count;
static bool has_allocator[MAX_MAPPINGS];

static int first_hook_from(uintptr_t pc)
{
	int low = 0, high = hook_count;
	while (low < high) {
		int middle = (low + high) / 2;
		if (hooks[middle].pc < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

enum hook allocators_hook_at(uintptr_t pc)
{
	int index = first_hook_from(pc);
	return index < hook_count && hooks[index].pc == pc ? hooks[index].hook : HOOK_NONE;
}

static void add_hook(uintptr_t pc, enum hook hook)
{
	// A hook overwrites the flags, so it must not outlast the code that it was made for.
	struct code_range range;
	if (hook_count == MAX_HOOKS || allocators_hook_at(pc) != HOOK_NONE ||
	    !code_map_find_code(pc, &range) || range.is_volatile)
		return;
	int index = first_hook_from(pc);
	memmove(&hooks[index + 1], &hooks[index], (hook_count++ - index) * sizeof(*hooks));
	hooks[index].pc = pc;
	hooks[index].hook = hook;
	blocks_drop_at(pc);
}

void allocators_add(uintptr_t pc, enum hook hook, uint16_t mapping)
{
	add_hook(pc, hook);
	has_allocator[mapping] = true;
}

void allocators_forget_range(uintptr_t start, uintptr_t end)
{
	int first = first_hook_from(start), after = first_hook_from(end);
	if (first == after)
		return;
	memmove(&hooks[first], &hooks[after], (hook_count - after) * sizeof(*hooks));
	hook_count -= after - first;
}

// A call is taken to be the allocator's if it comes from the allocator's file. A static program shares that
// file, so there the call must be within one that is being followed, or only reserve addresses, as for a
// thread's heap.
bool allocators_made_call(const struct thread *thread, uint32_t path, bool only_reserves)
{
	if (cpu_stack_pointer(&thread->cpu) < thread->allocations.return_sp)
		return true;
	const struct record_key *key = &process.data->call_paths[path].key;
	while (key->item % PATH_STEP_COUNT != PATH_CALL)
		key = &process.data->call_paths[key->path].key;
	uint16_t mapping = process.data->calls[key->item / PATH_STEP_COUNT].mapping;
	return has_allocator[mapping] && (mapping != PROGRAM_MAPPING || only_reserves);
}

// The distance is random, so that no pattern of calls falls into step with the samples.
static void choose_next_sample(struct thread_allocations *own)
{
	uint64_t random = read_cycles() * 0x9e3779b97f4a7c15ul >> 32;
	own->sample_bytes = own->mean_sample_bytes / 2 + random % own->mean_sample_bytes;
	own->bytes_to_sample = (int64_t)own->sample_bytes;
}

void allocators_thread_starts(struct thread *thread)
{
	thread->allocations = (struct thread_allocations){.largest_unfollowed = LEAST_LARGE_BYTES - 1,
							  .least_large_bytes = LEAST_LARGE_BYTES,
							  .mean_sample_bytes = LEAST_SAMPLE_BYTES};
	choose_next_sample(&thread->allocations);
}

void allocators_tick(struct thread *thread)
{
	struct thread_allocations *own = &thread->allocations;
	if (own->paid_until + SAVED_UP_CYCLES / 2 < read_cycles()) {
		own->least_large_bytes = LEAST_LARGE_BYTES;
		own->mean_sample_bytes = MAX(own->mean_sample_bytes / 2, LEAST_SAMPLE_BYTES);
	}
	own->largest_unfollowed = own->least_large_bytes - 1;
}

// Returns false if the thread has now spent more than its share.
static bool pay(struct thread_allocations *own, uint64_t cycles)
{
	// The first call from a place costs far more than the rest, and says nothing about them.
	uint64_t now = read_cycles(), price = MIN((cycles + TRIP_CYCLES) * TIME_PARTS, SAVED_UP_CYCLES / 16u);
	own->paid_until = MAX(own->paid_until, now - SAVED_UP_CYCLES) + price;
	return own->paid_until < now;
}

static bool goes_on_with_run(const struct sample_run *run, const struct followed_call *call)
{
	return call->return_address == run->return_address && call->bytes == run->bytes;
}

// Even where the stack cannot be walked, the call itself is known.
static uint32_t path_to_allocator(struct thread *thread, uintptr_t return_address)
{
	return call_path_here(thread)
		       ?: call_path_number(call_path_add((struct call_path){0}, return_address));
}

// The thread resumes at the start of the hook, so the limits are set for it to pass both checks this time.
static void let_pass(struct thread_allocations *own, uint64_t bytes)
{
	own->largest_unfollowed = UINT64_MAX;
	own->bytes_to_sample = (int64_t)((uint64_t)own->bytes_to_sample + bytes);
}

// One allocator may hand its work to another, as realloc(NULL, size) and `new` do to malloc. A call that was
// left by an exception is told from that by its return address, which does not stay on the stack.
static bool is_within_call(const struct thread_allocations *own, uintptr_t return_sp)
{
	return return_sp <= own->return_sp &&
	       peek_word(return_slot_for(own->return_sp)) == own->call.return_address;
}

struct allocator_arguments {
	uint64_t bytes;
	uintptr_t old_block; // that realloc replaces, or 0
	uintptr_t result_at; // or 0, if the block is the function's result
	uintptr_t return_address, return_sp;
};

static struct allocator_arguments read_arguments(const struct cpu *cpu, enum hook hook)
{
	uint64_t first = cpu_call_argument(cpu, 0), size = cpu_call_argument(cpu, hook_size_argument(hook));
	return (struct allocator_arguments){.bytes = hook == HOOK_CALLOC ? first * size : size,
					    .old_block = hook == HOOK_REALLOC ? first : 0,
					    .result_at = hook == HOOK_POSIX_MEMALIGN ? first : 0,
					    .return_address = cpu_return_address(cpu),
					    .return_sp = cpu_stack_pointer_after_return(cpu)};
}

// Returns 0 if the call failed.
static uintptr_t read_result(const struct cpu *cpu, uintptr_t result_at)
{
	if (!result_at)
		return cpu_call_result(cpu);
	return (int)cpu_call_result(cpu) == 0 ? peek_word(result_at) : 0;
}

static void begin_call(struct thread *thread, enum hook hook)
{
	struct thread_allocations *own = &thread->allocations;
	struct allocator_arguments arguments = read_arguments(&thread->cpu, hook);
	bool is_large = arguments.bytes > own->largest_unfollowed;
	if (is_within_call(own, arguments.return_sp)) {
		// The check for a sample has already taken off the bytes, which are not new ones.
		let_pass(own, is_large ? arguments.bytes : 2 * arguments.bytes);
		return;
	}
	// The accesses so far were to whatever has been at the block's addresses until now.
	if (is_large)
		address_buffer_drain(thread);
	uint64_t started = read_cycles();
	own->call = (struct followed_call){.return_address = arguments.return_address,
					   .result_at = arguments.result_at,
					   .bytes = arguments.bytes};
	if (!is_large) {
		own->call.bytes_since_sample = own->sample_bytes - own->bytes_to_sample;
		choose_next_sample(own);
	}
	if (is_large || (goes_on_with_run(&own->run, &own->call) && own->run.length >= CONVINCING_RUN - 1))
		own->call.path = path_to_allocator(thread, arguments.return_address);
	runtime_lock();
	add_hook(arguments.return_address, HOOK_RETURN);
	if (arguments.old_block)
		arrays_release_block(arguments.old_block);
	runtime_unlock();
	own->return_sp = arguments.return_sp;
	let_pass(own, arguments.bytes);
	own->call.cycles = read_cycles() - started;
}

static bool lies_just_after_run(const struct sample_run *run, const struct followed_call *call,
				uintptr_t block)
{
	uint64_t distance = block - run->latest, count = call->bytes_since_sample / MAX(call->bytes, 1u);
	return distance >= call->bytes_since_sample / 2 &&
	       distance <= count * (call->bytes + call->bytes / 4 + BLOCK_OVERHEAD_BYTES) + PAGE_BYTES;
}

static void note_sample(struct sample_run *run, const struct followed_call *call, uintptr_t block)
{
	arrays_note_small_block(block, call->bytes);
	if (!goes_on_with_run(run, call) || !lies_just_after_run(run, call, block))
		*run = (struct sample_run){call->return_address, block, .bytes = call->bytes};
	run->latest = block;
	if (++run->length < CONVINCING_RUN)
		return;
	run->length = CONVINCING_RUN;
	arrays_add_block((struct extent){.start = run->unclaimed_from,
					 .end = block,
					 .element_bytes = call->bytes,
					 .array = arrays_of_origin(ORIGIN_CALL, NO_MAPPING, call->path)});
	run->unclaimed_from = block;
}

// A block at new addresses is not charged to the time budget, since its page faults cost the program more
// than following it does.
static void end_call(struct thread *thread)
{
	struct thread_allocations *own = &thread->allocations;
	const struct followed_call *call = &own->call;
	uint64_t started = read_cycles();
	uintptr_t block = read_result(&thread->cpu, call->result_at);
	bool is_sample = call->bytes_since_sample, is_new_memory = false;
	runtime_lock();
	if (block && is_sample)
		note_sample(&own->run, call, block);
	else if (block)
		is_new_memory = arrays_add_block(
			(struct extent){.start = block,
					.end = block + call->bytes,
					.array = arrays_of_origin(ORIGIN_CALL, NO_MAPPING, call->path)});
	runtime_unlock();
	if (!is_new_memory && !pay(own, call->cycles + read_cycles() - started)) {
		if (is_sample)
			own->mean_sample_bytes = MIN(2 * own->mean_sample_bytes, MOST_SAMPLE_BYTES);
		else if (block)
			own->least_large_bytes = call->bytes + call->bytes / 4;
	}
}

void allocators_serve_hook(struct thread *thread)
{
	struct thread_allocations *own = &thread->allocations;
	runtime_lock();
	enum hook hook = allocators_hook_at(thread->cpu.pc);
	runtime_unlock();
	if (hook > HOOK_RETURN) {
		begin_call(thread, hook);
		return;
	}
	if (thread->cpu.pc == own->call.return_address)
		end_call(thread);
	own->return_sp = 0;
	own->largest_unfollowed = own->least_large_bytes - 1;
}
