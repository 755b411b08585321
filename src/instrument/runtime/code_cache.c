#include "instrument/runtime/code_cache.h"

#include <sys/mman.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/x86/assembler.h"
#include "instrument/runtime/x86/lookup.h"

enum { CACHE_BYTES = 256 << 20, MAX_FRAGMENTS = 1 << 22 };

static struct {
	uint8_t *start, *end;
	uint32_t *fragments; // arena offsets, in address order
	uint32_t fragment_count;
} cache;

bool code_cache_init(void)
{
	cache.fragments = reserve_memory(MAX_FRAGMENTS * sizeof(*cache.fragments), PROT_READ | PROT_WRITE);
	cache.start = reserve_memory(CACHE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC);
	if (!cache.start || !cache.fragments)
		return false;
	cache.end = lookup_init(cache.start);
	return cache.end;
}

size_t code_cache_used(void)
{
	return cache.end - cache.start;
}

bool code_cache_nearly_full(void)
{
	return code_cache_used() > CACHE_BYTES - 4 * MAX_FRAGMENT_BYTES ||
	       cache.fragment_count > MAX_FRAGMENTS - 4;
}

bool code_cache_holds(uintptr_t address)
{
	return address - (uintptr_t)cache.start < CACHE_BYTES;
}

uint32_t code_cache_offset(const uint8_t *code)
{
	return (uint32_t)(code - cache.start);
}

uint8_t *code_cache_address(uint32_t offset)
{
	return cache.start + offset;
}

uint8_t *code_cache_end(void)
{
	return cache.end;
}

void code_cache_add(struct fragment *fragment, const uint8_t *code)
{
	memcpy(fragment->start, code, fragment->size);
	cache.end = fragment->start + fragment->size;
	cache.fragments[cache.fragment_count] = arena_offset(fragment);
	__atomic_store_n(&cache.fragment_count, cache.fragment_count + 1, __ATOMIC_RELEASE);
}

struct fragment *fragment_at(uintptr_t address)
{
	uint32_t low = 0, high = __atomic_load_n(&cache.fragment_count, __ATOMIC_ACQUIRE);
	while (low < high) {
		uint32_t middle = (low + high) / 2;
		struct fragment *fragment = arena_object(cache.fragments[middle]);
		if (address < (uintptr_t)fragment->start)
			high = middle;
		else if (address >= (uintptr_t)fragment->start + fragment->size)
			low = middle + 1;
		else
			return fragment;
	}
	return NULL;
}

const struct mark *fragment_mark_at(const struct fragment *fragment, uintptr_t address)
{
	const struct mark *first = fragment_marks(fragment), *mark = first + fragment->mark_count - 1;
	while (mark > first && mark->code_offset > address - (uintptr_t)fragment->start)
		mark--;
	return mark;
}

void fragment_link(struct exit *exit, struct fragment *target)
{
	if (exit->is_linked)
		return;
	exit->is_linked = true;
	exit->next_incoming = target->incoming;
	target->incoming = arena_offset(exit);
	asm_redirect(cache.start + exit->jump, fragment_entry(target));
}

void fragment_retire(struct fragment *fragment)
{
	if (fragment->is_retired)
		return;
	fragment->is_retired = true;
	__atomic_store_n(&fragment->steps[0]->fragments[fragment_version(fragment)], NULL, __ATOMIC_RELEASE);
	lookup_remove(fragment);
	while (fragment->incoming) {
		struct exit *exit = arena_object(fragment->incoming);
		fragment->incoming = exit->next_incoming;
		exit->is_linked = false;
		asm_redirect(cache.start + exit->jump, cache.start + exit->stub);
	}
}
