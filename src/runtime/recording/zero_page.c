#include "runtime/recording/zero_page.h"

#include <sys/uio.h>

#include "runtime/base/base.h"

static bool holds_only_zeros(uintptr_t page)
{
	uint64_t words[PAGE_BYTES / sizeof(uint64_t)];
	struct iovec to = {words, PAGE_BYTES}, from = {(void *)page, PAGE_BYTES};
	if (sys(SYS_process_vm_readv, sys(SYS_gettid), &to, 1, &from, 1) != PAGE_BYTES)
		return false;
	uint64_t bits = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		bits |= words[i]; // NOLINT(clang-analyzer-core.uninitialized.Assign): the kernel wrote them
	return !bits;
}

bool is_zero_page(uintptr_t address)
{
	uintptr_t page = align_down(address, PAGE_BYTES);
	int node = 0;
	// With no nodes to move to, this only asks where the page is. Docker refuses it, and there the page's
	// contents have to do: they mislead only for zeros that were written where no model saw it.
	if (sys(SYS_move_pages, 0, 1, &page, 0, &node) < 0)
		return holds_only_zeros(page);
	return node < 0;
}
