#include "instrument/harvest.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "instrument/rows.h"
#include "util/util.h"

static struct followed_process *process_in(struct harvest *harvest, uint32_t slot)
{
	if (!harvest->followed)
		harvest->followed = xcalloc(MAX_PROCESSES, sizeof(*harvest->followed));
	return &harvest->followed[slot];
}

static struct followed_process *follow(struct harvest *harvest, const struct session_file *file,
				       uint32_t slot, bool is_last_look)
{
	struct followed_process *process = process_in(harvest, slot);
	mapped_files_follow(&process->files, &harvest->code, file, slot);
	process->samples.claims = &process->progress.claims;
	process->samples.clock = &harvest->clock;
	samples_follow(&process->samples, file, slot, is_last_look);
	return process;
}

static void forget(struct followed_process *process)
{
	mapped_files_release(&process->files);
	samples_release(&process->samples);
	progress_release(&process->progress);
	process->resident_code = (struct resident_code){0};
}

static void end_open_regions(const struct session_file *file, uint32_t slot)
{
	uint64_t last_active = file->session->processes[slot].regions_active_at;
	if (!last_active)
		return;
	uint32_t *open_counts = slot_read(file, slot, offsetof(struct process_data, open_counts), MAX_REGIONS,
					  sizeof(*open_counts));
	for (uint32_t id = 0; id < MAX_REGIONS; id++) {
		struct region *region = &file->session->regions.regions[id];
		if (!open_counts[id])
			continue;
		region_report(region, REGION_UNENDED);
		if (__atomic_sub_fetch(&region->depth, open_counts[id], __ATOMIC_RELAXED) == 0 &&
		    region->open_ns < 0)
			interval_sum_end(&region->open_ns, last_active);
	}
	free(open_counts);
}

static void harvest_slot(struct harvest *harvest, const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	struct snapshot snapshot;
	snapshot_take(&snapshot, file, slot);
	struct followed_process *process = follow(harvest, file, slot, true);
	mapped_files_name_generated(&process->files, &harvest->code, file, slot);
	struct code_place *places = mapped_files_place_blocks(&process->files, &harvest->code, &snapshot);
	progress_read(&process->progress, &snapshot, &harvest->clock);
	progress_hand_in(&process->progress, places, snapshot.block_count, &harvest->clock, &harvest->claims);
	if (record->python_mapping != NO_MAPPING && record->python_mapping < process->files.count)
		process->files.items[record->python_mapping].module->is_interpreter = true;
	struct path_numbers paths =
		path_numbers_add_process(&harvest->paths, &harvest->code, &process->files, &snapshot);
	rows_add_process(&harvest->recording, &snapshot, places, &process->samples, &paths);
	struct process_arrays arrays = process_arrays_add(&harvest->arrays, file, slot, &process->files,
							  &paths, places, snapshot.block_count);
	threads_add_process(&harvest->threads, &snapshot, record->pid);
	excerpt_store_place(&harvest->excerpts, file, slot, places, snapshot.block_count, arrays);
	free(paths.items);
	free(places);
	harvest->sample_weights.seconds += process->samples.weights.seconds;
	harvest->sample_weights.squares += process->samples.weights.squares;
	forget(process);
	snapshot_release(&snapshot);
	end_open_regions(file, slot);
	harvest->own_bytes += (double)record->own_bytes;
	__atomic_sub_fetch(&file->session->resident_bytes, record->resident_bytes, __ATOMIC_RELAXED);
}

static bool has_ended(const struct process_record *record)
{
	// The pid is read first: a process that is gone by then cannot change its state any more.
	int pid = __atomic_load_n(&record->pid, __ATOMIC_ACQUIRE);
	return record->state == SLOT_ENDED || (pid > 0 && kill(pid, 0) < 0 && errno == ESRCH);
}

static bool is_in_use(const struct process_record *record)
{
	return record->state != SLOT_FREE && record->state != SLOT_KEPT;
}

// A slot is kept while a fork child maps its block records. No such child can be missed: its parent either
// owns the slot or inherits from it too, and so keeps it in use until the child's own record shows.
static void free_slots(const struct session_file *file)
{
	struct process_record *records = file->session->processes;
	bool has_heirs[MAX_PROCESSES] = {0};
	uint32_t count =
		at_most(__atomic_load_n(&file->session->slots_used, __ATOMIC_ACQUIRE), MAX_PROCESSES);
	for (uint32_t slot = 1; slot < count; slot++)
		if (is_in_use(&records[slot]) && records[slot].inherited_bytes)
			has_heirs[records[slot].ancestor_slot % MAX_PROCESSES] = true;
	for (uint32_t slot = 1; slot < count; slot++) {
		if (records[slot].state != SLOT_KEPT || has_heirs[slot])
			continue;
		fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(slot * SLOT_BYTES),
			  SLOT_BYTES);
		records[slot] = (struct process_record){.state = SLOT_KEPT};
		__atomic_store_n(&records[slot].state, SLOT_FREE, __ATOMIC_RELEASE);
	}
}

void harvest_ended(struct harvest *harvest, const struct session_file *file)
{
	struct session *session = file->session;
	excerpt_store_collect(&harvest->excerpts, file);
	for (uint32_t slot = 1; slot < at_most(session->slots_used, MAX_PROCESSES); slot++) {
		struct process_record *record = &session->processes[slot];
		if (!is_in_use(record))
			continue;
		if (!has_ended(record)) {
			resident_code_follow(&follow(harvest, file, slot, false)->resident_code, session,
					     record);
			continue;
		}
		harvest_slot(harvest, file, slot);
		excerpt_store_end_process(&harvest->excerpts, file, slot);
		record->state = SLOT_KEPT;
	}
	free_slots(file);
}

// A process that has taken no sample since it was last read has done next to nothing.
static void read_progress(struct harvest *harvest, const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	struct progress *progress = &process_in(harvest, slot)->progress;
	if (progress->sample_count == record->sample_count)
		return;
	progress->sample_count = record->sample_count;
	struct snapshot snapshot;
	snapshot_take_counts(&snapshot, file, slot);
	progress_read(progress, &snapshot, &harvest->clock);
	snapshot_release(&snapshot);
}

void harvest_step(struct harvest *harvest, const struct session_file *file)
{
	const struct session *session = file->session;
	double now = 1e-9 * (double)session_elapsed_ns(session), cost = -thread_cpu_seconds();
	if (!step_clock_is_due(&harvest->clock, now))
		return;
	for (uint32_t slot = 1; slot < at_most(session->slots_used, MAX_PROCESSES); slot++)
		if (is_in_use(&session->processes[slot]) && session->processes[slot].sample_count)
			read_progress(harvest, file, slot);
	step_clock_advance(&harvest->clock, now, cost + thread_cpu_seconds());
}

// A zombie has no executable.
static bool is_running(const struct process_record *record)
{
	char link[32], target[1];
	snprintf(link, sizeof(link), "/proc/%d/exe", record->pid);
	return record->pid > 0 && !has_ended(record) &&
	       (readlink(link, target, sizeof(target)) >= 0 || errno != ENOENT);
}

void harvest_all(struct harvest *harvest, const struct session_file *file)
{
	for (uint32_t slot = 1; slot < at_most(file->session->slots_used, MAX_PROCESSES); slot++) {
		const struct process_record *record = &file->session->processes[slot];
		if (!is_in_use(record))
			continue;
		harvest_slot(harvest, file, slot);
		if (is_running(record) && harvest->survivor_count++ < MAX_NAMED_SURVIVORS)
			snprintf(harvest->survivors[harvest->survivor_count - 1], NAME_BYTES, "%.*s",
				 NAME_BYTES - 1, record->name);
	}
}

void harvest_release(struct harvest *harvest)
{
	for (int slot = 0; harvest->followed && slot < MAX_PROCESSES; slot++)
		if (harvest->followed[slot].files.items)
			forget(&harvest->followed[slot]);
	free(harvest->followed);
	free(harvest->claims.items);
	free(harvest->threads.items);
	excerpt_store_release(&harvest->excerpts);
	array_sites_release(&harvest->arrays);
	call_paths_release(&harvest->paths);
	code_release(&harvest->code);
	recording_release(&harvest->recording);
}
