#include "runtime/process/mappings.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "runtime/base/base.h"
#include "runtime/process/code_files.h"
#include "runtime/process/syscalls.h"
#include "runtime/process/thread.h"
#include "runtime/recording/arrays.h"
#include "runtime/recording/line_tags.h"
#include "runtime/shared/handover_protocol.h"
#include "runtime/translation/code_map.h"

enum { MAX_STACK_BYTES = 1 << 30, ADVICE_DONTNEED_LOCKED = 24 };

static int memory_file = -1; // the latest descriptor of /proc/self/mem
static uintptr_t program_break;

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

// Gives each file a place in an imaginary address space. The places lie so far apart that no two files
// overlap.
static uint64_t identity_of(uint64_t device, uint64_t inode)
{
	return (device * 0xc2b2ae3d27d4eb4ful + inode) * 0x9e3779b97f4a7c15ul;
}

static void note_segment(uintptr_t address, const uint64_t arguments[6])
{
	struct shmid_ds segment = {0};
	sys(SYS_shmctl, arguments[0], IPC_STAT, &segment);
	code_map_mapped(
		address, segment.shm_segsz,
		PROT_READ | PROT_WRITE | (arguments[2] & SHM_EXEC ? PROT_EXEC : 0),
		(struct backing){BACKING_SHARED, true, identity_of(UINT64_MAX, arguments[0]) - address});
	line_tags_forget(address, segment.shm_segsz);
}

// Code is forgotten before its memory goes: after that, another thread may map new code at the address.
static void forget_before(long number, const uint64_t arguments[6])
{
	if (number == SYS_munmap && arguments[0] % PAGE_BYTES == 0 &&
	    arguments[0] + arguments[1] > arguments[0]) {
		code_map_unmapped(arguments[0], arguments[1]);
		code_files_unmapped(arguments[0], arguments[1]);
	} else if (number == SYS_shmdt) {
		code_map_unmapped(arguments[0], code_map_end_of(arguments[0]) - arguments[0]);
	}
}

static struct backing backing_of(uintptr_t address, const uint64_t arguments[6])
{
	bool is_shared = arguments[3] & MAP_SHARED;
	struct stat file = {0};
	if ((arguments[3] & MAP_ANONYMOUS) || sys(SYS_fstat, arguments[4], &file) < 0 ||
	    S_ISCHR(file.st_mode))
		return is_shared ? (struct backing){BACKING_SHARED, true, line_tags_new_identity()}
				 : (struct backing){0};
	uint64_t shift = identity_of(file.st_dev, file.st_ino) + arguments[5] - address;
	if (is_shared)
		return (struct backing){BACKING_SHARED, true, shift};
	// Until a private mapping is written to, it shows what is written to its file.
	bool is_writable = (sys(SYS_fcntl, arguments[4], F_GETFL) & O_ACCMODE) == O_RDWR;
	return (struct backing){BACKING_PRIVATE_FILE, is_writable, shift};
}

void mappings_note_existing(const struct existing_mapping *mapping)
{
	uintptr_t bytes = mapping->end - mapping->start;
	int protection = mapping->protection | (mapping->protection & PROT_EXEC ? PROT_READ : 0);
	if (protection != mapping->protection)
		sys(SYS_mprotect, mapping->start, bytes, protection);
	struct backing backing = {0};
	if (mapping->inode || mapping->is_shared)
		backing = (struct backing){
			mapping->is_shared ? BACKING_SHARED : BACKING_PRIVATE_FILE, mapping->is_shared,
			identity_of(mapping->device, mapping->inode) + mapping->offset - mapping->start};
	code_map_mapped(mapping->start, bytes, protection, backing);
}

static void note_remapping(uintptr_t from, uintptr_t from_bytes, uintptr_t to, uintptr_t to_bytes)
{
	uintptr_t kept = align_up(MIN(from_bytes, to_bytes), PAGE_BYTES);
	code_map_moved(from, from_bytes, to, to_bytes);
	code_files_moved(from, from_bytes, to, to_bytes);
	if (to != from)
		line_tags_move(from, to, kept);
	line_tags_forget(to + kept, align_up(to_bytes, PAGE_BYTES) - kept);
}

static void note_break(uintptr_t address)
{
	uintptr_t end = align_up(address, PAGE_BYTES);
	if (program_break && end > program_break)
		line_tags_forget(program_break, end - program_break);
	program_break = end;
}

static bool discards(uint64_t advice)
{
	return advice == MADV_DONTNEED || advice == ADVICE_DONTNEED_LOCKED;
}

// Tags are forgotten when new memory comes, and not when the old goes: other threads may have yet to drain
// their last accesses to it.
static void note_after(long number, const uint64_t arguments[6], uintptr_t result)
{
	switch (number) {
	case SYS_mmap:
		code_map_mapped(result, arguments[1], (int)arguments[2], backing_of(result, arguments));
		line_tags_forget(result, arguments[1]);
		code_files_unmapped(result, arguments[1]);
		if ((arguments[2] & PROT_EXEC) && !(arguments[3] & MAP_ANONYMOUS))
			code_files_mapped(result, arguments[1], (int)arguments[4], arguments[5]);
		break;
	case SYS_mremap:
		note_remapping(arguments[0], arguments[1], result, arguments[2]);
		break;
	case SYS_brk:
		note_break(result);
		break;
	case SYS_mprotect:
	case SYS_pkey_mprotect:
		note_protection(arguments);
		break;
	case SYS_madvise:
		if (discards(arguments[2])) {
			code_map_discarded(arguments[0], arguments[1]);
			line_tags_forget(arguments[0], arguments[1]);
		}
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
		arrays_note_mapping_call(thread, number, arguments, 0);
		return syscall_pass(thread, number, arguments);
	}
	long result = syscall_pass(thread, number, arguments);
	if (!sys_failed(result)) {
		arrays_note_mapping_call(thread, number, arguments, result);
		runtime_lock();
		note_after(number, arguments, result);
		runtime_unlock();
		schedule_wake(thread);
	}
	return result;
}

long emulate_read(struct thread *thread, long number, const uint64_t arguments[6])
{
	long bytes = syscall_pass(thread, number, arguments);
	if (bytes > 0)
		line_tags_note_written(arguments[1], MIN((uint64_t)bytes, arguments[2]));
	return bytes;
}

void mappings_note_memory_file(int fd)
{
	memory_file = fd;
}

// `memory_file` may since have been closed and reused for another file. At worst, some code is then
// translated again needlessly.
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
