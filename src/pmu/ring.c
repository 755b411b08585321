#include "pmu/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page_size = getpagesize();
	void *start = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (start == MAP_FAILED)
		return -1;
	*ring = (struct ring){.page = start, .data = (char *)start + page_size, .size = size};
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, getpagesize() + ring->size);
	*ring = (struct ring){0};
}

uint64_t ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

void ring_copy(const struct ring *ring, uint64_t position, void *to, size_t size)
{
	size_t start = position % ring->size,
	       before_end = size < ring->size - start ? size : ring->size - start;
	memcpy(to, ring->data + start, before_end);
	memcpy((char *)to + before_end, ring->data, size - before_end);
}

void ring_give_back(struct ring *ring)
{
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
