#include "runtime/recording/excerpts.h"

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/translation/dispatch.h"

enum {
	// The thread's time is not sampled during an excerpt, so a slow one is cut off after this long.
	MOST_NS = 400000,
	CLOCK_INTERVAL = 256,    // in instructions
	NEIGHBOURHOOD_SHIFT = 9, // code within 512 bytes is mostly one loop
	NEIGHBOURHOODS = 1024,
	HOT_NS = 12000000,
};

// Threads update these without a lock, which at worst moves an excerpt.
static struct neighbourhood {
	uint64_t waiting_ns; // sampled here since its last excerpt
	uint64_t sampled_ns; // before that
	uint32_t excerpts;
} neighbourhoods[NEIGHBOURHOODS];

static bool can_afford(const struct thread *thread)
{
	uint64_t allowance = thread->sampler.program_ns / process.session->excerpt_effort.cost_divisor;
	return thread->excerpt.cost_ns <= allowance + MOST_NS;
}

bool excerpt_is_due(struct thread *thread, const struct block *block, uint64_t ns)
{
	uint64_t spacing_ns = process.session->excerpt_effort.spacing_ns;
	if (!spacing_ns || !process.slot)
		return false;
	uint64_t key = (block->pc >> NEIGHBOURHOOD_SHIFT) + ((uint64_t)thread->counts.context << 32);
	struct neighbourhood *here = &neighbourhoods[(key * 0x9e3779b97f4a7c15ul >> 40) % NEIGHBOURHOODS];
	here->waiting_ns += ns;
	// An excerpt would upset the timing of a brief phase, so it waits for the usual one.
	if (here->waiting_ns < (here->excerpts + 1) * spacing_ns || thread->schedule.phase != PHASE_USUAL ||
	    !can_afford(thread))
		return false;
	thread->excerpt.due_weight_ns = here->waiting_ns;
	// The replay needs the misses of L1 and L2 in hot code.
	if (here->sampled_ns < HOT_NS && here->sampled_ns + here->waiting_ns >= HOT_NS)
		schedule_hasten_near(thread);
	*here = (struct neighbourhood){.sampled_ns = here->sampled_ns + here->waiting_ns,
				       .excerpts = here->excerpts + 1};
	return true;
}

static struct excerpt_header *claim_header(void)
{
	struct excerpt_header *headers = process.session->excerpt_headers;
	for (struct excerpt_header *header = headers; header < headers + EXCERPT_SLOTS; header++)
		if (__sync_bool_compare_and_swap(&header->state, EXCERPT_FREE, EXCERPT_OPEN))
			return header;
	return NULL;
}

static void end(struct thread *thread)
{
	struct thread_excerpt *excerpt = &thread->excerpt;
	// One that took far longer has waited for a CPU or for the kernel, as the program would have.
	excerpt->cost_ns += MIN(session_now() - excerpt->header->started_ns, 2 * MOST_NS);
	__atomic_store_n(&excerpt->header->state, EXCERPT_FULL, __ATOMIC_RELEASE);
	excerpt->header = NULL;
	sampler_charge_as_simulation(thread);
}

static const struct excerpt_code *translated(const struct block *block, enum version version)
{
	uint32_t offset = block ? __atomic_load_n(&block->excerpt_codes[version], __ATOMIC_ACQUIRE) : 0;
	return offset ? arena_object(offset) : NULL;
}

// Returns NULL wherever the dispatcher has more to decide.
static const struct excerpt_code *find_or_translate(uintptr_t pc, enum version version)
{
	const struct excerpt_code *code = translated(block_find(pc), version);
	if (code)
		return code;
	enum block_failure failure;
	runtime_lock();
	struct block *block = dispatch_is_out_of_room() ? NULL : block_get(pc, &failure);
	if (block && !translated(block, version))
		translate_for_excerpts(block, version);
	code = translated(block, version);
	runtime_unlock();
	return code;
}

static bool has_room_for(const struct excerpt_header *header, const struct excerpt_block *block)
{
	return header->word_count + 1 + block->word_count <= EXCERPT_WORDS &&
	       header->code_bytes + excerpt_block_bytes(block->instruction_count) <= EXCERPT_CODE_BYTES;
}

static uintptr_t run_next_block(struct thread *thread)
{
	const struct excerpt_code *code = find_or_translate(thread->cpu.pc, thread->version);
	if (!code || !has_room_for(thread->excerpt.header, code->description)) {
		end(thread);
		return 0;
	}
	if (thread->cpu.cursor >= BUFFER_BYTES)
		address_buffer_drain(thread);
	thread->excerpt.running = code->description;
	return (uintptr_t)fragment_entry(code->fragment);
}

uintptr_t excerpt_begin(struct thread *thread)
{
	struct thread_excerpt *excerpt = &thread->excerpt;
	uint64_t weight_ns = excerpt->due_weight_ns;
	excerpt->due_weight_ns = 0;
	if (!weight_ns || !(excerpt->header = claim_header()))
		return 0;
	*excerpt->header = (struct excerpt_header){.state = EXCERPT_OPEN,
						   .process = process.slot,
						   .thread = thread->index,
						   .context = thread->counts.context,
						   .started_ns = session_now(),
						   .weight_ns = weight_ns,
						   .tls_base = read_tls_base()};
	excerpt->slot = &process.session->excerpt_slots[excerpt->header - process.session->excerpt_headers];
	memset(excerpt->known, 0, sizeof(excerpt->known));
	return run_next_block(thread);
}

static uint32_t offset_in_code(struct thread_excerpt *excerpt, const struct excerpt_block *block)
{
	struct known_block *known = &excerpt->known[block->id % KNOWN_BLOCKS];
	if (known->description != block) {
		uint32_t bytes = excerpt_block_bytes(block->instruction_count);
		*known = (struct known_block){block, excerpt->header->code_bytes};
		memcpy(excerpt->slot->code + known->offset, block, bytes);
		excerpt->header->code_bytes += bytes;
	}
	return known->offset;
}

static void append_run(struct thread *thread)
{
	struct thread_excerpt *excerpt = &thread->excerpt;
	const struct excerpt_block *block = excerpt->running;
	uint64_t *words = excerpt->slot->words + excerpt->header->word_count;
	words[0] = offset_in_code(excerpt, block);
	for (int i = 0; i < block->word_count; i++)
		words[1 + i] = thread->cpu.excerpt_words[i];
	excerpt->header->word_count += 1 + block->word_count;
	excerpt->header->instructions += block->instruction_count;
}

// Returns false if the block was left in any way but by its branch, and then the dispatcher has work to do.
static bool take_plain_exit(struct cpu *cpu)
{
	if (!cpu->exit)
		return false;
	if (cpu->exit != LOOKUP_EXIT) {
		const struct exit *exit = arena_object(cpu->exit);
		if (exit->reason != EXIT_LINK)
			return false;
		cpu->pc = exit->pc;
	}
	cpu->exit = 0;
	return true;
}

static bool is_complete(const struct thread_excerpt *excerpt)
{
	bool looks_at_clock =
		excerpt->header->instructions % CLOCK_INTERVAL < excerpt->running->instruction_count;
	return excerpt->header->instructions >= EXCERPT_INSTRUCTIONS ||
	       (looks_at_clock && session_now() - excerpt->header->started_ns > MOST_NS);
}

uintptr_t excerpt_continue(struct thread *thread)
{
	if (take_plain_exit(&thread->cpu)) {
		append_run(thread);
		if (!is_complete(&thread->excerpt))
			return run_next_block(thread);
	}
	end(thread);
	return 0;
}
