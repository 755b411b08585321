#include "runtime/process/process.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "runtime/base/base.h"
#include "runtime/process/code_files.h"
#include "runtime/recording/arrays.h"

struct process process;

#define DATA_BYTES align_up(sizeof(struct process_data), PAGE_BYTES)

uint64_t session_now(void)
{
	int64_t cycles = (int64_t)(read_cycles() - process.session->start_cycles);
	return session_cycles_to_ns(process.session, MAX(cycles, 0));
}

// The program owns the descriptor table, so the runtime keeps no descriptor. It reaches other parts of the
// session file by duplicating a mapping that it has, and moving that to the offset.
static void *map_shared(void *address, uint64_t offset, size_t bytes)
{
	long mapped = sys(SYS_mremap, process.session, 0, bytes,
			  MREMAP_MAYMOVE | (address ? MREMAP_FIXED : 0), address);
	if (sys_failed(mapped))
		return NULL;
	if (sys(SYS_remap_file_pages, mapped, bytes, 0, offset / PAGE_BYTES, MAP_NONBLOCK) < 0) {
		sys(SYS_munmap, mapped, bytes);
		return NULL;
	}
	sys(SYS_madvise, mapped, bytes, MADV_DONTDUMP);
	return (void *)mapped;
}

static int claim_slot(void)
{
	struct session *session = process.session;
	for (uint32_t slot = 1; slot < MAX_PROCESSES && !session->host_gone; slot++) {
		uint32_t *state = &session->processes[slot].state;
		if (*state != SLOT_FREE || !__sync_bool_compare_and_swap(state, SLOT_FREE, SLOT_LIVE))
			continue;
		for (uint32_t used; (used = __atomic_load_n(&session->slots_used, __ATOMIC_RELAXED)) <= slot;)
			__sync_bool_compare_and_swap(&session->slots_used, used, slot + 1);
		return (int)slot;
	}
	return 0;
}

static void introduce_process(void)
{
	process.record->was_taken_over = process.was_taken_over;
	process.record->syscall_end = (uintptr_t)guest_syscall_end;
	if (!process.has_foreign_pids)
		process.record->pid = (int32_t)sys(SYS_getpid);
}

bool process_attach(int session_fd, int replaced_slot, const char *name)
{
	long mapped =
		sys(SYS_mmap, 0, sizeof(struct session), PROT_READ | PROT_WRITE, MAP_SHARED, session_fd);
	if (sys_failed(mapped))
		return false;
	struct session *session = process.session = (struct session *)mapped;
	if (replaced_slot)
		__atomic_store_n(&session->processes[replaced_slot].state, SLOT_ENDED, __ATOMIC_RELEASE);
	process.slot = claim_slot();
	if (!process.slot)
		return false;

	struct stat pids = {0};
	process.has_foreign_pids = sys(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &pids) == 0 &&
				   pids.st_ino != session->pid_namespace;
	process.record = &session->processes[process.slot];
	memcpy(process.record->name, name, MIN(strlen(name), NAME_BYTES - 1u));
	process.record->block_count = NO_BLOCK + 1;
	introduce_process();
	process.last_caches =
		map_shared(NULL, LAST_CACHES_OFFSET,
			   align_up(last_cache_lines(session) * session->last_cache_count * sizeof(uint64_t),
				    PAGE_BYTES));
	process.data = map_shared(NULL, process.slot * SLOT_BYTES, DATA_BYTES);
	return process.last_caches && process.data;
}

void *process_map_session(uint64_t offset, size_t bytes)
{
	return map_shared(NULL, offset, bytes);
}

void process_unmap_slot(void)
{
	sys(SYS_munmap, process.data, DATA_BYTES);
}

bool process_map_counters(void *address, uint32_t thread_index)
{
	if (!process.slot)
		return !sys_failed(sys(SYS_mmap, address, THREAD_COUNTER_BYTES, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1));
	uint64_t offset = process.slot * SLOT_BYTES + THREADS_OFFSET + thread_index * THREAD_COUNTER_BYTES;
	return map_shared(address, offset, THREAD_COUNTER_BYTES);
}

// Block records never change, so the child maps the pages that are full. One ancestor's are enough, which
// keeps a chain of forks from holding on to every slot in it.
static bool inherit_blocks(const struct fork_slot *child)
{
	const struct process_record *parent = process.record;
	size_t bytes = parent->block_count * sizeof(struct block_record);
	uint32_t ancestor = parent->inherited_bytes ? parent->ancestor_slot : (uint32_t)process.slot;
	size_t shared = parent->inherited_bytes ? parent->inherited_bytes : align_down(bytes, PAGE_BYTES);
	if (!ancestor || !child->slot)
		shared = 0;
	child->record->ancestor_slot = ancestor;
	child->record->inherited_bytes = shared;
	memcpy((char *)child->data->blocks + shared, (char *)process.data->blocks + shared, bytes - shared);
	return !shared || map_shared(child->data->blocks, ancestor * SLOT_BYTES, shared);
}

bool process_prepare_fork(struct fork_slot *child)
{
	static struct process_record private_record;
	child->slot = claim_slot();
	if (child->slot) {
		child->record = &process.session->processes[child->slot];
		child->data = map_shared(NULL, child->slot * SLOT_BYTES, DATA_BYTES);
	} else {
		child->record = &private_record;
		child->data = reserve_memory(DATA_BYTES, PROT_READ | PROT_WRITE);
	}
	if (!child->data) {
		child->record->state = SLOT_ENDED;
		return false;
	}

	const struct process_record *parent = process.record;
	if (!inherit_blocks(child)) {
		process_forked_parent(child, -1);
		return false;
	}
	memcpy(child->data->counters, process.data->counters,
	       parent->counter_count * sizeof(struct counter_record));
	arrays_copy_to_child(child->data);
	code_files_copy_to_child(child->record, child->data);
	memmove(child->record->name, parent->name, NAME_BYTES);
	child->record->block_count = parent->block_count;
	child->record->counter_count = parent->counter_count;
	return true;
}

void process_forked_parent(const struct fork_slot *child, long pid)
{
	sys(SYS_munmap, child->data, DATA_BYTES);
	if (pid < 0)
		child->record->state = SLOT_ENDED;
}

void process_forked_child(const struct fork_slot *child)
{
	sys(SYS_munmap, process.data, DATA_BYTES);
	process.slot = child->slot;
	process.record = child->record;
	process.data = child->data;
	introduce_process();
	if (!child->slot)
		session_note_escape(process.session, ESCAPE_LIMIT, process.record->name);
}
