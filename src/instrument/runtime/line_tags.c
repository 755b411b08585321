#include "instrument/runtime/line_tags.h"

#include <sys/mman.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/code_map.h"
#include "instrument/runtime/memory_limits.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/zero_page.h"

enum { NODE_BITS = 14, NODE_ENTRIES = 1 << NODE_BITS, MAX_POOL_BYTES = 256 << 20 };
enum { OWNER_BITS = 20, NO_OWNER = 0 };
enum state { UNSEEN, UNWRITTEN, PRIVATE, SHARED };

union slot {
	uint64_t word;
	struct {
		uint64_t state : 2;
		uint64_t owner : OWNER_BITS; // who may write a private line without getting a copy of it
		uint64_t tag : TAG_BITS;     // of an unwritten line: how often it has been read
	};
};

static void *root[NODE_ENTRIES];
static struct {
	char *start;
	size_t used, size;
} pool;
static uint64_t salt; // new tags are this plus the group's number, so that an array's are consecutive
static uint32_t owner;

static const struct line_sample *sample(void)
{
	return &process.session->last_sample;
}

uint64_t line_tags_new_identity(void)
{
	return salt = salt * 6364136223846793005ul + 1442695040888963407ul;
}

void line_tags_forked(void)
{
	owner = process.address_space % ((1 << OWNER_BITS) - 1) + 1;
	salt = process.address_space;
	line_tags_new_identity();
}

bool line_tags_init(void)
{
	line_tags_forked();
	pool.size = memory_limits_afford(MAX_POOL_BYTES);
	pool.start = reserve_memory(pool.size, PROT_READ | PROT_WRITE);
	return pool.start;
}

// The loser of a race wastes a node, which it has not touched.
static void *child_of(void **node, uint64_t index, bool creates)
{
	enum { NODE_BYTES = NODE_ENTRIES * sizeof(void *) };
	void **link = &node[index % NODE_ENTRIES];
	if (!*link && creates && pool.used < pool.size) {
		size_t end = __atomic_add_fetch(&pool.used, NODE_BYTES, __ATOMIC_RELAXED);
		if (end <= pool.size)
			__sync_bool_compare_and_swap(link, NULL, pool.start + end - NODE_BYTES);
	}
	return __atomic_load_n(link, __ATOMIC_ACQUIRE);
}

// NULL if its node does not exist, and cannot or should not be created.
static inline union slot *slot_of(uint64_t group, bool creates)
{
	void **middle = child_of(root, group >> 2 * NODE_BITS, creates);
	union slot *leaf = middle ? child_of(middle, group >> NODE_BITS, creates) : NULL;
	return leaf ? &leaf[group % NODE_ENTRIES] : NULL;
}

static union slot own_copy(uint64_t group)
{
	return (union slot){.state = PRIVATE, .owner = owner, .tag = group + (salt >> (64 - TAG_BITS))};
}

static union slot at_first_sight(uintptr_t line, bool is_written)
{
	runtime_lock();
	struct backing backing = code_map_backing(line);
	runtime_unlock();
	uintptr_t group_start = align_down(line, group_bytes(sample()));
	if (backing.kind != BACKING_ANONYMOUS)
		return (union slot){.state = backing.kind == BACKING_SHARED ? SHARED : PRIVATE,
				    .owner = NO_OWNER,
				    .tag = group_number(sample(), group_start + backing.shift)};
	if (!is_written && is_zero_page(line))
		return (union slot){.state = UNWRITTEN};
	return own_copy(group_number(sample(), line));
}

// The kernel, or a store to another line, may write the page unseen. Asking again after 2, 4, 8... reads
// costs little, and finds that out before the count of unwritten reads has doubled.
static union slot read_again(union slot slot, uintptr_t line)
{
	uint64_t reads = ++slot.tag;
	bool is_due = reads > 1 && (reads & (reads - 1)) == 0;
	return is_due && !is_zero_page(line) ? own_copy(group_number(sample(), line)) : slot;
}

static __attribute__((noinline)) uint64_t update(union slot *place, uintptr_t line, bool is_written)
{
	union slot slot = *place;
	if (slot.state == UNSEEN)
		slot = at_first_sight(line, is_written);
	if (is_written && slot.state != SHARED && slot.owner != owner)
		slot = own_copy(group_number(sample(), line));
	else if (slot.state == UNWRITTEN)
		slot = read_again(slot, line);
	place->word = slot.word;
	return slot.state == UNWRITTEN ? UNWRITTEN_TAG : slot.tag;
}

uint64_t line_tag(uintptr_t line, bool is_written)
{
	uint64_t group = group_number(sample(), line);
	union slot *place = slot_of(group, true);
	if (!place) // past the pool's room, lines go by their addresses
		return (group + ((uint64_t)owner << (TAG_BITS - OWNER_BITS))) % (1ul << TAG_BITS);
	union slot slot = *place;
	if (slot.state == SHARED || (slot.state == PRIVATE && (!is_written || slot.owner == owner)))
		return slot.tag;
	return update(place, line, is_written);
}

bool line_tags_show_unwritten(uintptr_t address)
{
	const union slot *place = slot_of(group_number(sample(), address), false);
	return place && place->state == UNWRITTEN;
}

// The first group whose sampled line is at or after `address`.
static uint64_t group_from(uintptr_t address)
{
	uintptr_t line = sampled_line(sample(), align_down(address, group_bytes(sample())));
	return group_number(sample(), address) + (line < address);
}

// Calls `visit` for each slot in use, and skips the missing nodes of a large, sparse mapping.
static void each_slot(uintptr_t start, uintptr_t bytes, void (*visit)(union slot *, uint64_t group),
		      int64_t distance)
{
	for (uint64_t group = group_from(start), end = group_from(start + bytes); group < end;) {
		uint64_t node_end = MIN(align_up(group + 1, NODE_ENTRIES), end);
		for (union slot *slot = slot_of(group, false); slot && group < node_end; slot++, group++)
			if (slot->word)
				visit(slot, group + distance);
		group = node_end;
	}
}

static void clear(union slot *slot, uint64_t group __attribute__((unused)))
{
	slot->word = 0;
}

void line_tags_forget(uintptr_t start, uintptr_t bytes)
{
	each_slot(start, align_up(bytes, PAGE_BYTES), clear, 0);
	line_tags_new_identity();
}

static void copy_to(union slot *slot, uint64_t group)
{
	union slot *place = slot_of(group, true);
	if (place)
		*place = *slot;
}

void line_tags_move(uintptr_t from, uintptr_t to, uintptr_t bytes)
{
	line_tags_forget(to, bytes);
	each_slot(from, bytes, copy_to, (int64_t)(group_from(to) - group_from(from)));
}
