#include "records/tail_calls.h"

#include "util/util.h"

// How surely a jump leads to a function. An indirect one may as well be that of a `switch`.
enum lead { LEADS_ELSEWHERE, LEADS_ANYWHERE, LEADS_THROUGH_POINTER, LEADS_THERE };

static uint32_t target_of(const struct code_function *function, const struct tail_jump *jump)
{
	return jump->is_direct ? function->owner->functions[jump->target] : NO_FUNCTION;
}

// NOLINTNEXTLINE(misc-no-recursion): `jumps_left` bounds it
static enum lead lead_of(const struct code *code, uint32_t from, const struct tail_jump *jump,
			 uint32_t reached, int jumps_left)
{
	if (!jump->is_direct)
		return LEADS_ANYWHERE;
	uint32_t next = target_of(&code->functions[from], jump);
	if (next == reached)
		return LEADS_THERE;
	enum lead best = LEADS_ELSEWHERE;
	const struct code_function *function = &code->functions[next];
	for (size_t i = 0; jumps_left > 1 && i < function->tail_jump_count; i++) {
		// A function's cold part jumps back into it in many places.
		const struct tail_jump *onward = &function->tail_jumps[i];
		if (target_of(function, onward) == from ||
		    (i > 0 && onward->is_direct && onward[-1].is_direct &&
		     onward->target == onward[-1].target))
			continue;
		enum lead lead = lead_of(code, next, onward, reached, jumps_left - 1);
		best = lead > best ? lead : best;
	}
	return best == LEADS_ANYWHERE ? LEADS_THROUGH_POINTER : best;
}

static int find_jumps(const struct code *code, uint32_t called, uint32_t reached,
		      struct code_address jumps[MOST_TAIL_CALLS])
{
	int count = 0;
	for (int left = MOST_TAIL_CALLS;
	     left && called != NO_FUNCTION && called != reached && reached != NO_FUNCTION; left--) {
		const struct code_function *function = &code->functions[called];
		const struct tail_jump *chosen = NULL;
		enum lead best = LEADS_ELSEWHERE;
		for (size_t i = 0; i < function->tail_jump_count; i++) {
			enum lead lead = lead_of(code, called, &function->tail_jumps[i], reached, left);
			if (lead >= best)
				chosen = lead > best ? &function->tail_jumps[i] : NULL;
			best = lead > best ? lead : best;
		}
		// The stubs that lead into libraries have no names.
		const struct symbol *symbol = code_function_symbol(function);
		if (best != LEADS_ELSEWHERE && symbol && symbol->name[0])
			jumps[count++] = (struct code_address){called, chosen ? chosen->address : 0};
		called = chosen ? target_of(function, chosen) : NO_FUNCTION;
	}
	return count;
}

const struct tail_calls *tail_calls_between(struct hash_index *known, const struct code *code,
					    uint32_t called, uint32_t reached)
{
	const uint32_t key[] = {called, reached};
	struct tail_calls *calls = hash_index_find(known, key, sizeof(key));
	if (calls)
		return calls;
	calls = xcalloc(1, sizeof(*calls));
	*calls = (struct tail_calls){.called = called, .reached = reached};
	calls->count = find_jumps(code, called, reached, calls->jumps);
	hash_index_add(known, calls, sizeof(key));
	return calls;
}
