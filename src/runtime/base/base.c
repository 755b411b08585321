#include "runtime/base/base.h"

#include <linux/futex.h>
#include <sys/mman.h>

#include "runtime/process/memory_limits.h"

enum { MAX_ARENA_BYTES = 512 << 20, ARENA_MARGIN = 1 << 20, LOCK_SPINS = 200 };
enum { PREFAULT_BYTES = 128 << 10, UNPREFAULTED_BYTES = 512 << 10 };
enum lock_state { LOCK_FREE, LOCK_HELD, LOCK_CONTENDED };

char *arena_start;
static struct {
	size_t used, size;
} arena;

static struct reservation {
	void *start;
	size_t bytes;
} lasting[16];
static size_t lasting_count;

static uint32_t lock;

// The compiler and the decoder call the next five functions.
void *memcpy(void *restrict to, const void *restrict from, size_t bytes)
{
	char *out = to;
	const char *in = from;
	for (; bytes >= 8; bytes -= 8, in += 8, out += 8)
		__builtin_memcpy(out, in, 8);
	while (bytes--)
		*out++ = *in++;
	return to;
}

void *memmove(void *to, const void *from, size_t bytes)
{
	char *out = to;
	const char *in = from;
	if (out < in)
		for (size_t i = 0; i < bytes; i++)
			out[i] = in[i];
	else
		while (bytes--)
			out[bytes] = in[bytes];
	return to;
}

void *memset(void *to, int byte, size_t bytes)
{
	char *out = to;
	uint64_t word = (uint8_t)byte * 0x0101010101010101ul;
	for (; bytes >= 8; bytes -= 8, out += 8)
		__builtin_memcpy(out, &word, 8);
	while (bytes--)
		*out++ = (char)byte;
	return to;
}

int memcmp(const void *a, const void *b, size_t bytes)
{
	const uint8_t *left = a, *right = b;
	for (size_t i = 0; i < bytes; i++)
		if (left[i] != right[i])
			return left[i] - right[i];
	return 0;
}

size_t strlen(const char *text)
{
	size_t length = 0;
	while (text[length])
		length++;
	return length;
}

_Noreturn void fatal(const char *message)
{
	char line[256];
	char *end = text_append(text_append(text_append(line, "rlprof: "), message), "\n");
	sys(SYS_write, 2, line, end - line);
	for (;;)
		sys(SYS_exit_group, 125);
}

void *reserve_memory(size_t bytes, int protection)
{
	long address = sys(SYS_mmap, 0, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	if (sys_failed(address))
		return NULL;
	// A huge page would cost every small process 2 MiB, and every fork a copy of it.
	sys(SYS_madvise, address, bytes, MADV_NOHUGEPAGE);
	sys(SYS_madvise, address, bytes, MADV_DONTDUMP);
	return (void *)address;
}

void *reserve_lasting_memory(size_t bytes, int protection)
{
	void *start = reserve_memory(bytes, protection);
	if (start && lasting_count < ARRAY_LENGTH(lasting))
		lasting[lasting_count++] = (struct reservation){start, bytes};
	return start;
}

void release_lasting_memory(void)
{
	for (size_t i = 0; i < lasting_count; i++)
		sys(SYS_munmap, lasting[i].start, lasting[i].bytes);
}

void prefault_ahead(char *start, size_t used, size_t bytes)
{
	size_t next = align_up(used, PREFAULT_BYTES);
	if (next >= UNPREFAULTED_BYTES && next < used + bytes)
		sys(SYS_madvise, start + next, PREFAULT_BYTES, MADV_POPULATE_WRITE);
}

void discard_memory(void *start, size_t bytes)
{
	char *end = (char *)start + bytes;
	char *first_page = (char *)align_up((uintptr_t)start, PAGE_BYTES),
	     *pages_end = (char *)align_down((uintptr_t)end, PAGE_BYTES);
	if (first_page >= pages_end ||
	    sys(SYS_madvise, first_page, pages_end - first_page, MADV_DONTNEED) < 0)
		first_page = pages_end = end;
	memset(start, 0, first_page - (char *)start);
	memset(pages_end, 0, end - pages_end);
}

void runtime_lock(void)
{
	for (int spin = 0; spin < LOCK_SPINS; spin++) {
		if (__atomic_load_n(&lock, __ATOMIC_RELAXED) == LOCK_FREE &&
		    __sync_bool_compare_and_swap(&lock, LOCK_FREE, LOCK_HELD))
			return;
		spin_pause();
	}
	while (__atomic_exchange_n(&lock, LOCK_CONTENDED, __ATOMIC_ACQUIRE) != LOCK_FREE)
		sys(SYS_futex, &lock, FUTEX_WAIT_PRIVATE, LOCK_CONTENDED);
}

void runtime_unlock(void)
{
	if (__atomic_exchange_n(&lock, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_CONTENDED)
		sys(SYS_futex, &lock, FUTEX_WAKE_PRIVATE, 1);
}

bool arena_init(void)
{
	arena.size = memory_limits_afford(MAX_ARENA_BYTES);
	arena_start = reserve_lasting_memory(arena.size, PROT_READ | PROT_WRITE);
	arena.used = sizeof(void *);
	return arena_start;
}

void *arena_allocate(size_t bytes)
{
	void *object = arena_start + arena.used;
	prefault_ahead(arena_start, arena.used, align_up(bytes, sizeof(void *)));
	arena.used += align_up(bytes, sizeof(void *));
	if (arena.used > arena.size)
		fatal("the translator ran out of memory; please report this");
	return object;
}

bool arena_nearly_full(void)
{
	return arena.used > arena.size - ARENA_MARGIN;
}

size_t arena_used(void)
{
	return arena.used;
}
