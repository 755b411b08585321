#include "runtime/base/peek.h"

#include <sys/uio.h>

#include "runtime/base/base.h"
#include "runtime/process/thread.h"

static uint64_t mapping_changes;

void peek_note_mapping_change(void)
{
	atomic_add(&mapping_changes, 1);
}

// rt_sigprocmask reads the new mask before it checks the request. An invalid request therefore changes
// nothing, and fails with EFAULT if the address cannot be read and with EINVAL if it can.
static bool kernel_can_read(uintptr_t address)
{
	enum { INVALID_REQUEST = -1 };
	return sys(SYS_rt_sigprocmask, INVALID_REQUEST, address, 0, sizeof(uint64_t)) == -EINVAL;
}

bool peek_is_readable(uintptr_t address, size_t bytes)
{
	struct readable_pages *known = &current_thread()->readable_pages;
	uint64_t changes = __atomic_load_n(&mapping_changes, __ATOMIC_RELAXED);
	if (known->mapping_changes != changes)
		*known = (struct readable_pages){.mapping_changes = changes};
	if (address < PAGE_BYTES || address + bytes < address)
		return false;
	for (uintptr_t page = align_down(address, PAGE_BYTES); page < address + bytes; page += PAGE_BYTES) {
		uintptr_t *last_byte = &known->last_bytes[page / PAGE_BYTES % KNOWN_PAGES];
		if (*last_byte != page + PAGE_BYTES - 1 && !kernel_can_read(page))
			return false;
		*last_byte = page + PAGE_BYTES - 1;
	}
	return true;
}

bool peek(void *to, uintptr_t from, size_t bytes)
{
	if (!peek_is_readable(from, bytes))
		return false;
	memcpy(to, (const void *)from, bytes);
	return true;
}

uintptr_t peek_word(uintptr_t address)
{
	uintptr_t word = 0;
	if (peek_is_readable(address, sizeof(word)))
		__builtin_memcpy(&word, (const void *)address, sizeof(word));
	return word;
}

bool peek_at_other_thread(void *to, uintptr_t from, size_t bytes)
{
	struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
	int self = process.data->threads[current_thread()->index].id;
	return sys(SYS_process_vm_readv, self, &local, 1, &remote, 1, 0) == (long)bytes;
}
