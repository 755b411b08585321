// An excerpt has no values, so this uses value numbering, as a compiler does: a result's number is a hash of
// its instruction and of its inputs' numbers. A counter gets a new number in each iteration. A flag that is
// polled keeps its number, and so does everything that is computed from it.
#include "replay/spinning.h"

#include <stdlib.h>

#include "replay/caches.h"
#include "util/util.h"

// In a longer iteration, a load may not know of the store that it reads.
enum { LONGEST_ITERATION = REMEMBERED_ACCESSES / 4 };

struct numbering {
	const struct excerpt *excerpt;
	uint64_t registers[OP_REGISTERS];
	uint64_t *stored; // by access
};

static uint64_t combined(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static uint64_t number_loaded(const struct numbering *numbering, const struct data_access *load)
{
	size_t index = load - numbering->excerpt->accesses;
	if (!load->since_store)
		return load->address;
	// The bytes come from several stores, so they are taken for a new value.
	return load->fails_to_forward ? combined(load->address, index)
				      : numbering->stored[index - load->since_store];
}

// A copy keeps its number, so a register that a callee saves and restores is unchanged.
static uint64_t number_result(const struct numbering *numbering, const struct step *step,
			      const struct data_access *accesses)
{
	const struct op *op = step->site->op;
	uint64_t hash = (uintptr_t)step->site, input = 0;
	int input_count = op->sources.count;
	for (int i = 0; i < op->sources.count; i++) {
		input = numbering->registers[op->sources.numbers[i]];
		hash = combined(hash, input);
	}
	// An exchange that fails to take a lock finds another thread's value, and not its own.
	for (int i = 0; i < step->access_count && !op->exchanges; i++) {
		if (!accesses[i].loads)
			continue;
		input = number_loaded(numbering, &accesses[i]);
		hash = combined(hash, input);
		input_count++;
	}
	bool is_copy = input_count == 1 && (op->class == NO_CLASS || op->class == OP_MOVE);
	return is_copy ? input : hash;
}

// Returns a hash of the step's instruction, result and addresses.
static uint64_t number_step(struct numbering *numbering, const struct step *step,
			    const struct data_access *accesses)
{
	const struct op *op = step->site->op;
	uint64_t result = number_result(numbering, step, accesses),
		 hash = combined((uintptr_t)step->site, result);
	// Addresses show whether the stack pointer has come back to where it was.
	for (int i = 0; i < op->results.count; i++)
		if (op->results.numbers[i] != OP_STACK_POINTER)
			numbering->registers[op->results.numbers[i]] = result;
	for (int i = 0; i < step->access_count; i++) {
		numbering->stored[&accesses[i] - numbering->excerpt->accesses] = result;
		hash = combined(hash, accesses[i].address);
	}
	return hash;
}

// Flops are always work. The x87 stack is not followed well enough to be numbered.
static bool may_spin(const struct step *step)
{
	const struct op *op = step->site->op;
	return !op->flops && op->class != OP_X87 && step->access_count <= 2;
}

// Returns a hash for each step, for the caller to free. Equal hashes mean that two steps did the same.
static uint64_t *hash_steps(const struct excerpt *excerpt)
{
	struct numbering numbering = {excerpt,
				      .stored = xcalloc(excerpt->access_count + 1, sizeof(uint64_t))};
	uint64_t *hashes = xcalloc(excerpt->step_count + 1, sizeof(*hashes));
	const struct data_access *accesses = excerpt->accesses;
	for (size_t i = 0; i < excerpt->step_count; accesses += excerpt->steps[i++].access_count) {
		uint64_t hash = number_step(&numbering, &excerpt->steps[i], accesses);
		hashes[i] = may_spin(&excerpt->steps[i]) ? hash : i;
	}
	free(numbering.stored);
	return hashes;
}

void spinning_find(struct excerpt *excerpt)
{
	uint64_t *hashes = hash_steps(excerpt);
	// Each of the latest `repeats` steps did the same as the step `period` before it.
	size_t period = 0, repeats = 0;
	for (size_t i = 0; i < excerpt->step_count; i++) {
		struct site *site = excerpt->steps[i].site;
		if (period > 0 && hashes[i] == hashes[i - period]) {
			excerpt->steps[i].spins = ++repeats >= period && period <= LONGEST_ITERATION;
		} else {
			period = site->last_run_in == excerpt ? i - site->last_step : 0;
			repeats = 0;
		}
		site->last_run_in = excerpt;
		site->last_step = i;
	}
	free(hashes);
}
