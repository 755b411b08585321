#include "instrument/runtime/mappings.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/code_map.h"
#include "instrument/runtime/files.h"
#include "instrument/runtime/syscalls.h"

enum { MAX_STACK_BYTES = 1 << 30 };

static int memory_file = -1; // the latest descriptor of /proc/self/mem

void mappings_note_executable_stack(uintptr_t top)
{
	struct rlimit limit = {0};
	sys(SYS_getrlimit, RLIMIT_STACK, &limit);
	uintptr_t bytes = align_up(MIN(limit.rlim_cur, (rlim_t)MAX_STACK_BYTES), PAGE_BYTES);
	code_map_protected(top - bytes, bytes, PROT_READ | PROT_WRITE | PROT_EXEC);
}

static void note_protection(const uint64_t arguments[6])
{
	int protection = (int)arguments[2];
	if ((protection & PROT_GROWSDOWN) && (protection & PROT_EXEC))
		mappings_note_executable_stack(arguments[0] + align_up(arguments[1], PAGE_BYTES));
	else
		code_map_protected(arguments[0], arguments[1], protection);
}

static void note_segment(uintptr_t address, const uint64_t arguments[6])
{
	struct shmid_ds segment = {0};
	sys(SYS_shmctl, arguments[0], IPC_STAT, &segment);
	code_map_mapped(address, segment.shm_segsz,
			PROT_READ | PROT_WRITE | (arguments[2] & SHM_EXEC ? PROT_EXEC : 0), true);
}

// Code is forgotten before its memory goes: after that, another thread may map new code at the address.
static void forget_before(long number, const uint64_t arguments[6])
{
	if (number == SYS_munmap && arguments[0] % PAGE_BYTES == 0 &&
	    arguments[0] + arguments[1] > arguments[0]) {
		code_map_unmapped(arguments[0], arguments[1]);
		files_unmapped(arguments[0], arguments[1]);
	} else if (number == SYS_shmdt) {
		code_map_unmapped(arguments[0], code_map_end_of(arguments[0]) - arguments[0]);
	}
}

// Until a private mapping is written to, it shows what is written to its file.
static bool can_change_unseen(const uint64_t arguments[6])
{
	if (arguments[3] & (MAP_SHARED | MAP_ANONYMOUS))
		return arguments[3] & MAP_SHARED;
	return (sys(SYS_fcntl, arguments[4], F_GETFL) & O_ACCMODE) == O_RDWR;
}

static void note_after(long number, const uint64_t arguments[6], uintptr_t result)
{
	switch (number) {
	case SYS_mmap:
		code_map_mapped(result, arguments[1], (int)arguments[2], can_change_unseen(arguments));
		files_unmapped(result, arguments[1]);
		if ((arguments[2] & PROT_EXEC) && !(arguments[3] & MAP_ANONYMOUS))
			files_mapped(result, arguments[1], (int)arguments[4], arguments[5]);
		break;
	case SYS_mremap:
		code_map_moved(arguments[0], arguments[1], result, arguments[2]);
		files_unmapped(arguments[0], arguments[1]);
		files_unmapped(result, arguments[2]);
		break;
	case SYS_mprotect:
	case SYS_pkey_mprotect:
		note_protection(arguments);
		break;
	case SYS_madvise:
		if (arguments[2] == MADV_DONTNEED)
			code_map_discarded(arguments[0], arguments[1]);
		break;
	case SYS_shmat:
		note_segment(result, arguments);
		break;
	default:
		break;
	}
}

long emulate_mapping(struct thread *thread, long number, uint64_t arguments[6])
{
	bool sets_protection = number == SYS_mmap || number == SYS_mprotect || number == SYS_pkey_mprotect;
	if (sets_protection && (arguments[2] & PROT_EXEC))
		arguments[2] |= PROT_READ; // the translator has to read all code
	if (number == SYS_munmap || number == SYS_shmdt) {
		runtime_lock();
		forget_before(number, arguments);
		runtime_unlock();
		return syscall_pass(thread, number, arguments);
	}
	long result = syscall_pass(thread, number, arguments);
	if (!sys_failed(result)) {
		runtime_lock();
		note_after(number, arguments, result);
		runtime_unlock();
	}
	return result;
}

void mappings_note_memory_file(int fd)
{
	memory_file = fd;
}

// Once the descriptor is another file's, the worst that happens is a needless translation.
long emulate_write(struct thread *thread, long number, const uint64_t arguments[6])
{
	long written = syscall_pass(thread, number, arguments);
	if (written <= 0 || (int)arguments[0] != memory_file)
		return written;
	bool has_offset = number == SYS_pwrite64 || number == SYS_pwritev;
	uintptr_t end =
		has_offset ? arguments[3] + written : (uintptr_t)sys(SYS_lseek, memory_file, 0, SEEK_CUR);
	uintptr_t start = align_down(end - written, PAGE_BYTES);
	runtime_lock();
	code_map_discarded(start, end - start);
	runtime_unlock();
	return written;
}
