// rlprof holds all threads of a process, copies the runtime into it and has one thread set that up. Each
// thread then enters the runtime with the state that it was held in.
#include <elf.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "instrument/handover/address_space.h"
#include "instrument/handover/handover.h"
#include "instrument/handover/tracee.h"
#include "runtime/process/memory_limits.h"
#include "util/util.h"

enum { STACK_BYTES = 128 << 10 };

struct attempt {
	const Elf64_Ehdr *image;
	bool has_run;
	char name[NAME_BYTES];
	enum escape_reason obstacle;
};

// The memory that the process is given holds, in order: the runtime, a stack, this and its lists.
struct payload {
	uintptr_t base, address;
	struct takeover takeover;
	struct joining_thread *threads;
};

static bool shares_namespace(pid_t id, const char *kind)
{
	char own_path[32], path[32], own[32] = "", other[32] = "";
	snprintf(own_path, sizeof(own_path), "/proc/self/ns/%s", kind);
	snprintf(path, sizeof(path), "/proc/%d/ns/%s", id, kind);
	// Where that cannot be read, the process cannot be traced either.
	return readlink(own_path, own, sizeof(own) - 1) < 0 || readlink(path, other, sizeof(other) - 1) < 0 ||
	       strcmp(own, other) == 0;
}

static bool differs_from_rlprof(pid_t id, const char *key)
{
	return status_number(id, key) > status_number(getpid(), key);
}

// The runtime would take some of the room that the program has measured out for itself.
static bool has_lowered_limit(pid_t id)
{
	for (enum memory_limit limit = 0; limit < MEMORY_LIMIT_COUNT; limit++) {
		struct rlimit own, other;
		if (getrlimit(memory_limit_resource(limit), &own) == 0 &&
		    prlimit(id, memory_limit_resource(limit), NULL, &other) == 0 &&
		    other.rlim_max < own.rlim_max)
			return true;
	}
	return false;
}

// A filter of the program's own may kill it for the runtime's system calls.
static enum escape_reason obstacle_in_status(pid_t id)
{
	if (differs_from_rlprof(id, "Seccomp:") || differs_from_rlprof(id, "Seccomp_filters:"))
		return ESCAPE_SANDBOX;
	if (status_number(id, shadow_stack_status_key) > 0)
		return ESCAPE_SHADOW_STACK;
	if (has_lowered_limit(id))
		return ESCAPE_LIMIT;
	return shares_namespace(id, "pid") ? ESCAPE_NONE : ESCAPE_UNREACHABLE;
}

static enum escape_reason find_obstacle(const struct tracee *tracee, const struct address_space *space,
					bool has_run)
{
	for (const struct task *task = tracee->tasks; task < tracee->tasks + tracee->count; task++) {
		if (task->event == TASK_GONE)
			continue;
		enum escape_reason obstacle = registers_obstacle(&task->held);
		if (obstacle != ESCAPE_NONE || (obstacle = obstacle_in_status(task->id)) != ESCAPE_NONE)
			return obstacle;
	}
	return has_run && address_space_has_restartable_sequences(space) ? ESCAPE_RESTARTABLE : ESCAPE_NONE;
}

static const Elf64_Phdr *segments_of(const Elf64_Ehdr *image)
{
	return (const Elf64_Phdr *)((const char *)image + image->e_phoff);
}

static size_t image_bytes(const Elf64_Ehdr *image)
{
	size_t bytes = 0;
	for (const Elf64_Phdr *segment = segments_of(image); segment < segments_of(image) + image->e_phnum;
	     segment++)
		if (segment->p_type == PT_LOAD)
			bytes = segment->p_vaddr + segment->p_memsz;
	return (bytes / PAGE_BYTES + 1) * PAGE_BYTES;
}

static bool write_image(const struct task *task, uintptr_t base, const Elf64_Ehdr *image)
{
	for (const Elf64_Phdr *segment = segments_of(image); segment < segments_of(image) + image->e_phnum;
	     segment++)
		if (segment->p_type == PT_LOAD &&
		    !task_write(task, base + segment->p_vaddr, (const char *)image + segment->p_offset,
				segment->p_filesz))
			return false;
	return true;
}

// The vDSO is the one place where every process has a system call instruction.
static uintptr_t map_memory(struct task *task, const struct address_space *space, size_t bytes)
{
	const struct existing_mapping *vdso = address_space_find(space, "[vdso]");
	if (!vdso)
		return 0;
	size_t code_bytes = vdso->end - vdso->start;
	char *code = xcalloc(code_bytes, 1);
	uintptr_t address = task_read(task, code, vdso->start, code_bytes)
				    ? task_map_memory(task, code, code_bytes, vdso->start, bytes)
				    : 0;
	free(code);
	return address;
}

// The runtime has to see such a call, so that it can finish it or deliver a signal to it.
static bool is_unfinished(struct traced_syscall call)
{
	return call_is_suspended(call) || (is_transfer_call(call.number) && call.result > 0);
}

static void describe_threads(struct payload *payload, const struct tracee *tracee)
{
	payload->threads = xcalloc(tracee->count, sizeof(*payload->threads));
	for (const struct task *task = tracee->tasks; task < tracee->tasks + tracee->count; task++) {
		bool is_in_call = is_unfinished(task_held_call(task));
		if (task->event != TASK_GONE)
			payload->threads[payload->takeover.thread_count++] = (struct joining_thread){
				.state = task_held_state(task, is_in_call), .is_in_call = is_in_call};
	}
}

static bool send_payload(struct payload *payload, struct task *task, const struct address_space *space,
			 const Elf64_Ehdr *image)
{
	struct takeover *takeover = &payload->takeover;
	size_t thread_bytes = takeover->thread_count * sizeof(*payload->threads);
	size_t mapping_bytes = space->count * sizeof(*space->mappings);
	size_t offset = image_bytes(image) + STACK_BYTES;
	payload->base = map_memory(
		task, space, offset + sizeof(*takeover) + thread_bytes + mapping_bytes + space->path_bytes);
	payload->address = payload->base + offset;
	takeover->unused_page = payload->address - STACK_BYTES;
	takeover->threads = payload->address + sizeof(*takeover);
	takeover->mappings = takeover->threads + thread_bytes;
	takeover->mapping_count = space->count;
	takeover->paths = takeover->mappings + mapping_bytes;
	return payload->base && write_image(task, payload->base, image) &&
	       task_write(task, payload->address, takeover, sizeof(*takeover)) &&
	       task_write(task, takeover->threads, payload->threads, thread_bytes) &&
	       task_write(task, takeover->mappings, space->mappings, mapping_bytes) &&
	       task_write(task, takeover->paths, space->paths, space->path_bytes);
}

static enum escape_reason start_runtime(struct payload *payload, struct task *task, const Elf64_Ehdr *image)
{
	struct takeover *takeover = &payload->takeover;
	task_divert(task, payload->base + image->e_entry, payload->address, payload->address);
	task_run_until_set(task, payload->address + offsetof(struct takeover, syscall_end));
	bool has_reported = task_run_to_call(task, 0) &&
			    task_read(task, takeover, payload->address, sizeof(*takeover)) &&
			    task_read(task, payload->threads, takeover->threads,
				      takeover->thread_count * sizeof(*payload->threads));
	return has_reported ? takeover->obstacle : ESCAPE_LIMIT;
}

static void start_threads(struct tracee *tracee, const struct payload *payload)
{
	size_t index = 0;
	for (struct task *task = tracee->tasks; task < tracee->tasks + tracee->count; task++) {
		if (task->event == TASK_GONE)
			continue;
		const struct joining_thread *thread = &payload->threads[index];
		task_divert(task, thread->entry, thread->stack_pointer,
			    payload->takeover.threads + index++ * sizeof(*thread));
		if (thread->is_in_call)
			task_rejoin_call(task, payload->takeover.syscall_end);
	}
}

static enum escape_reason move_in(struct tracee *tracee, struct task *worker,
				  const struct address_space *space, const struct attempt *attempt)
{
	struct payload payload = {.takeover.capabilities = getauxval(AT_HWCAP2),
				  .takeover.has_run = attempt->has_run};
	memcpy(payload.takeover.session_path, tracee->session->host_path,
	       sizeof(payload.takeover.session_path));
	memcpy(payload.takeover.name, attempt->name, NAME_BYTES);
	describe_threads(&payload, tracee);
	enum escape_reason obstacle = send_payload(&payload, worker, space, attempt->image)
					      ? start_runtime(&payload, worker, attempt->image)
					      : ESCAPE_LIMIT;
	task_interrupt(worker);
	if (task_wait(worker) == TASK_TRAPPED && obstacle == ESCAPE_NONE) {
		address_space_wake_regions(space, worker);
		start_threads(tracee, &payload);
	} else {
		task_restore(worker);
	}
	free(payload.threads);
	return obstacle;
}

static void take_over_held(struct tracee *tracee, struct attempt *attempt)
{
	struct task *worker = tracee->tasks;
	while (worker->event == TASK_GONE)
		worker++;
	struct address_space space = address_space_read(worker->id);
	if (!process_has_runtime(worker->id) &&
	    (attempt->obstacle = find_obstacle(tracee, &space, attempt->has_run)) == ESCAPE_NONE)
		attempt->obstacle = move_in(tracee, worker, &space, attempt);
	address_space_release(&space);
}

static void take_over(struct tracee *tracee, void *context)
{
	struct attempt *attempt = context;
	enum hold hold = tracee_hold(tracee);
	attempt->obstacle = ESCAPE_NONE;
	if (hold == HOLD_DONE)
		take_over_held(tracee, attempt);
	else if (hold == HOLD_REFUSED)
		attempt->obstacle =
			status_number(tracee->pid, "TracerPid:") > 0 ? ESCAPE_DEBUGGER : ESCAPE_UNTRACEABLE;
	else if (hold == HOLD_TIMED_OUT)
		attempt->obstacle = ESCAPE_UNTRACEABLE;
}

static void read_name(pid_t pid, char name[NAME_BYTES])
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	FILE *file = fopen(path, "re");
	if (file && fgets(name, NAME_BYTES, file))
		name[strcspn(name, "\n")] = '\0';
	if (file)
		fclose(file);
}

// Returns whether the process has just been taken over. It is not stopped for what /proc can tell.
static bool consider(struct listed_process process, struct session *session, const void *image)
{
	if (process_has_runtime(process.pid))
		return false;
	struct attempt attempt = {
		.image = image, .has_run = true, .obstacle = obstacle_in_status(process.pid)};
	read_name(process.pid, attempt.name);
	// The runtime would land in the memory of a parent that has none.
	if (syscall(SYS_kcmp, process.pid, process.parent, KCMP_VM, 0, 0) == 0)
		attempt.obstacle = ESCAPE_UNTRACEABLE;
	if (attempt.obstacle == ESCAPE_NONE) {
		attempt.obstacle = ESCAPE_LIMIT;
		tracee_visit(process.pid, session, take_over, &attempt);
	}
	if (attempt.obstacle != ESCAPE_NONE)
		session_note_escape(session, attempt.obstacle, attempt.name);
	return attempt.obstacle == ESCAPE_NONE;
}

// The children of a translated process are translated, so only those that were started during a pass are new
// in the next.
void take_over_tree(const struct process_tree *tree, struct session *session, const void *runtime_image)
{
	enum { MOST_PASSES = 16 };
	struct process_list seen = {0};
	bool found_native = true;
	for (int pass = 0; found_native && pass < MOST_PASSES; pass++) {
		struct process_list members = process_tree_members(tree);
		found_native = false;
		for (size_t i = 0; i < members.count; i++)
			if (!process_list_has(&seen, members.items[i].pid))
				found_native |= consider(members.items[i], session, runtime_image);
		free(seen.items);
		seen = members;
	}
	free(seen.items);
}

// Returns whether the exec succeeded. The task is then trapped before the new program's first instruction.
static bool follow_exec(struct task *task, struct session *session)
{
	if (!task_run_to_call(task, 0))
		return false;
	uint64_t replaced_slot = task_call(task).arguments[2];
	task_skip_call(task, ANSWER_YES);
	for (bool is_in_exec = false;;) {
		task_step(task);
		enum task_event event = task_wait(task);
		struct traced_syscall call = task_call(task);
		if (event == TASK_GONE || (event == TASK_ENTERS_CALL && call_is_report(call)))
			return false;
		if (is_in_exec && call.result == 0)
			break;
		is_in_exec = event == TASK_ENTERS_CALL &&
			     (call.number == SYS_execve || call.number == SYS_execveat);
	}
	if (replaced_slot && replaced_slot < MAX_PROCESSES)
		__atomic_store_n(&session->processes[replaced_slot].state, SLOT_ENDED, __ATOMIC_RELEASE);
	task_interrupt(task);
	return task_wait(task) == TASK_TRAPPED;
}

static void take_over_exec(struct tracee *tracee, void *context)
{
	struct attempt *attempt = context;
	struct task *task = tracee_seize(tracee, tracee->pid);
	if (!task || task_wait(task) == TASK_GONE || !follow_exec(task, tracee->session))
		return;
	task_hold(task);
	read_name(tracee->pid, attempt->name);
	take_over_held(tracee, attempt);
}

void take_over_execs(struct session *session, const void *runtime_image)
{
	for (int32_t *place = session->exec_requests; place < session->exec_requests + MAX_EXEC_REQUESTS;
	     place++) {
		int32_t pid = __atomic_load_n(place, __ATOMIC_ACQUIRE);
		if (pid <= 0 || !__sync_bool_compare_and_swap(place, pid, -pid))
			continue;
		struct attempt attempt = {.image = runtime_image};
		tracee_visit(pid, session, take_over_exec, &attempt);
		if (attempt.obstacle != ESCAPE_NONE)
			session_note_escape(session, attempt.obstacle, attempt.name);
		__atomic_store_n(place, 0, __ATOMIC_RELEASE);
	}
}
