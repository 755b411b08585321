#include "runtime/recording/line_tags.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/base/base.h"
#include "runtime/process/memory_limits.h"
#include "runtime/process/process.h"
#include "runtime/recording/zero_page.h"
#include "runtime/translation/code_map.h"

enum { NODE_BITS = 14, NODE_ENTRIES = 1 << NODE_BITS, MAX_POOL_BYTES = 256 << 20 };
enum { OWNER_BITS = 20, NO_OWNER = 0 };
enum line_state { UNSEEN, UNWRITTEN, PRIVATE, SHARED };

union line_slot {
	uint64_t word;
	struct {
		uint64_t state : 2;
		uint64_t owner : OWNER_BITS; // who may write a private line without getting a copy of it
		uint64_t tag
		    : TAG_BITS; // of an unwritten line: the count of page faults when that was found out
	};
};

static void *root[NODE_ENTRIES];
static struct {
	char *start;
	size_t used, size;
} pool;
static uint64_t salt; // new tags are this plus the group's number, so that an array's are consecutive
// Each fork gives parent and child a new `owner`, which makes all their lines copy-on-write. A line whose
// owner is below `first_owner` was written by an ancestor, and any other by this process.
static uint32_t owner, first_owner;
static bool shares_with_parent;

static const struct line_sample *sample(void)
{
	return &process.session->last_sample;
}

uint64_t line_tags_new_identity(void)
{
	return salt = salt * 6364136223846793005ul + 1442695040888963407ul;
}

static void become_new_owner(void)
{
	salt = __atomic_add_fetch(&process.session->line_owners, 1, __ATOMIC_RELAXED);
	owner = salt % ((1 << OWNER_BITS) - 1) + 1;
	line_tags_new_identity();
}

void line_tags_before_fork(void)
{
	__atomic_add_fetch(&process.session->fork_children, 1, __ATOMIC_RELAXED);
	become_new_owner();
}

void line_tags_forked(void)
{
	become_new_owner();
	first_owner = owner;
	shares_with_parent = true;
}

void line_tags_stop_sharing(bool is_failed_fork)
{
	if (is_failed_fork || __atomic_exchange_n(&shares_with_parent, false, __ATOMIC_RELAXED))
		__atomic_sub_fetch(&process.session->fork_children, 1, __ATOMIC_RELAXED);
}

bool line_tags_init(void)
{
	become_new_owner();
	first_owner = owner;
	pool.size = memory_limits_afford(MAX_POOL_BYTES);
	pool.start = reserve_lasting_memory(pool.size, PROT_READ | PROT_WRITE);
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
static inline union line_slot *slot_of(uint64_t group, bool creates)
{
	void **middle = child_of(root, group >> 2 * NODE_BITS, creates);
	union line_slot *leaf = middle ? child_of(middle, group >> NODE_BITS, creates) : NULL;
	return leaf ? &leaf[group % NODE_ENTRIES] : NULL;
}

static union line_slot own_copy(uint64_t group)
{
	return (union line_slot){.state = PRIVATE, .owner = owner, .tag = group + (salt >> (64 - TAG_BITS))};
}

// Only a page fault can give a page of zeros memory of its own. So the kernel is asked again only after one.
static union line_slot anonymous_line(union line_slot slot, uintptr_t line, uint64_t *faults)
{
	if (!*faults) {
		struct rusage usage = {0};
		sys(SYS_getrusage, RUSAGE_SELF, &usage);
		*faults = usage.ru_minflt + usage.ru_majflt;
	}
	if ((slot.state == UNWRITTEN && slot.tag == *faults) || is_zero_page(line))
		return (union line_slot){.state = UNWRITTEN, .tag = *faults};
	return own_copy(group_number(sample(), line));
}

// Tags a line by the file or shared memory behind it. An anonymous line stays UNSEEN.
static union line_slot at_first_sight(uintptr_t line)
{
	runtime_lock();
	struct backing backing = code_map_backing(line);
	runtime_unlock();
	if (backing.kind == BACKING_ANONYMOUS)
		return (union line_slot){.state = UNSEEN};
	uintptr_t group_start = align_down(line, group_bytes(sample()));
	return (union line_slot){.state = backing.kind == BACKING_SHARED ? SHARED : PRIVATE,
				 .owner = NO_OWNER,
				 .tag = group_number(sample(), group_start + backing.shift)};
}

// A parent keeps its page if no child still shares it.
static union line_slot written_line(union line_slot slot, uintptr_t line)
{
	if (slot.state != PRIVATE || slot.owner < first_owner || process.session->fork_children)
		return own_copy(group_number(sample(), line));
	slot.owner = owner;
	return slot;
}

static __attribute__((noinline)) uint64_t update(union line_slot *place, uintptr_t line, bool is_written,
						 uint64_t *faults)
{
	union line_slot slot = *place;
	if (slot.state == UNSEEN)
		slot = at_first_sight(line);
	if (is_written && slot.state != SHARED && slot.owner != owner)
		slot = written_line(slot, line);
	else if (slot.state == UNSEEN || slot.state == UNWRITTEN)
		slot = anonymous_line(slot, line, faults);
	place->word = slot.word;
	return slot.state == UNWRITTEN ? UNWRITTEN_TAG : slot.tag;
}

// The fallback for when the tree's pool is full, which prefetches of wild addresses soon bring about.
static __attribute__((noinline)) uint64_t tag_by_address(uintptr_t line, bool is_written)
{
	if (!is_written && is_zero_page(line))
		return UNWRITTEN_TAG;
	return (group_number(sample(), line) + ((uint64_t)first_owner << (TAG_BITS - OWNER_BITS))) %
	       (1ul << TAG_BITS);
}

uint64_t line_tag(uintptr_t line, bool is_written, uint64_t *faults)
{
	uint64_t group = group_number(sample(), line);
	union line_slot *place = slot_of(group, true);
	if (!place)
		return tag_by_address(line, is_written);
	union line_slot slot = *place;
	if (slot.state == SHARED || (slot.state == PRIVATE && (!is_written || slot.owner == owner)))
		return slot.tag;
	return update(place, line, is_written, faults);
}

bool line_tags_show_unwritten(uintptr_t address)
{
	const union line_slot *place = slot_of(group_number(sample(), address), false);
	return place && place->state == UNWRITTEN;
}

// The first group whose sampled line is at or after `address`.
static uint64_t group_from(uintptr_t address)
{
	uintptr_t line = sampled_line(sample(), align_down(address, group_bytes(sample())));
	return group_number(sample(), address) + (line < address);
}

void line_tags_note_written(uintptr_t start, uintptr_t bytes)
{
	uint64_t faults = 0;
	for (uint64_t group = group_from(start), end = group_from(start + bytes); group < end; group++)
		line_tag(sampled_line(sample(), group * group_bytes(sample())), true, &faults);
}

// Calls `visit` for each slot in use, and skips the missing nodes of a large, sparse mapping.
static void each_slot(uintptr_t start, uintptr_t bytes, void (*visit)(union line_slot *, uint64_t group),
		      int64_t distance)
{
	for (uint64_t group = group_from(start), end = group_from(start + bytes); group < end;) {
		uint64_t node_end = MIN(align_up(group + 1, NODE_ENTRIES), end);
		for (union line_slot *slot = slot_of(group, false); slot && group < node_end; slot++, group++)
			if (slot->word)
				visit(slot, group + distance);
		group = node_end;
	}
}

static void clear(union line_slot *slot, uint64_t group __attribute__((unused)))
{
	slot->word = 0;
}

void line_tags_forget(uintptr_t start, uintptr_t bytes)
{
	each_slot(start, align_up(bytes, PAGE_BYTES), clear, 0);
	line_tags_new_identity();
}

static void copy_to(union line_slot *slot, uint64_t group)
{
	union line_slot *place = slot_of(group, true);
	if (place)
		*place = *slot;
}

void line_tags_move(uintptr_t from, uintptr_t to, uintptr_t bytes)
{
	line_tags_forget(to, bytes);
	each_slot(from, bytes, copy_to, (int64_t)(group_from(to) - group_from(from)));
}
