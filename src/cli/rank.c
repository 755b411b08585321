#include "cli/rank.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "model/timeline.h"
#include "pmu/affinity.h"
#include "report/job.h"
#include "util/launcher.h"
#include "util/util.h"

// A rank saves a shorter timeline than other runs, since a job may leave thousands of files.
enum { MOST_RANK_STEPS = 40 };

static bool is_stream(const char *pattern)
{
	struct stat file;
	return strcmp(pattern, "-") == 0 || strncmp(pattern, "/dev/", 5) == 0 ||
	       (stat(pattern, &file) == 0 && !S_ISREG(file.st_mode));
}

// No rank can see the others' arguments, so only the pattern itself can show that its file is the rank's own.
static bool may_be_shared(const char *pattern)
{
	return !is_stream(pattern) && !output_pattern_has(pattern, 'r') &&
	       !output_pattern_has(pattern, 'p') &&
	       !(output_pattern_has(pattern, 'h') && job_ranks_on_node() <= 1);
}

// "out.json" becomes "out.rank%r.json". The caller frees it.
static char *pattern_with_rank(const char *pattern)
{
	const char *name = basename(pattern), *suffix = strrchr(name, '.');
	if (!suffix || suffix == name)
		suffix = strchr(name, '\0');
	return xasprintf("%.*s.rank%%r%s", (int)(suffix - pattern), pattern, suffix);
}

// A shared file name is changed and not refused: if one rank stopped, the others would wait for it in
// MPI_Init. Rank 0 keeps the name that was given, since a script may profile it alone.
static void give_each_rank_its_files(struct reports *reports)
{
	for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++) {
		if (!reports->patterns[format] || !may_be_shared(reports->patterns[format]))
			continue;
		reports->rank_patterns[format] = pattern_with_rank(reports->patterns[format]);
		if (job_rank() > 0)
			reports->patterns[format] = reports->rank_patterns[format];
	}
}

static bool has_outputs(const struct reports *reports)
{
	for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++)
		if (reports->patterns[format])
			return true;
	return false;
}

static bool runs_program(char *const command[], const char *name)
{
	return strcmp(basename(command[0]), name) == 0;
}

int rank_prepare(struct run_options *options)
{
	if (runs_program(options->command, "srun")) {
		print_error("srun has Slurm start the tasks, where rlprof cannot follow; write: srun rlprof "
			    "--json 'out.%%r.json' PROGRAM");
		return -1;
	}
	if (job_size() > 1 && job_uses_mpi() && (options->repeat > 1 || options->exact)) {
		print_error("--repeat and --exact start the program again, which an MPI rank cannot do; drop "
			    "them, or on one node put rlprof before mpirun");
		return -1;
	}
	int rank = job_rank();
	struct reports *reports = &options->reports;
	if (rank > 0 || job_size() > 1)
		give_each_rank_its_files(reports);
	options->one_line = rank > 0 && !reports->quiet && !has_outputs(reports);
	reports->quiet |= rank > 0;
	return 0;
}

struct machine *rank_open_machine(bool quiet)
{
	hwloc_bitmap_t shared = job_ranks_on_node() > 1 ? job_launcher_cpus() : NULL;
	if (!shared)
		return machine_open(quiet);
	// The kernel leaves out the CPUs that the job's cpuset forbids.
	hwloc_bitmap_t own = affinity_get();
	hwloc_bitmap_or(shared, shared, own);
	affinity_set(shared);
	struct machine *machine = machine_open(quiet);
	affinity_set(own);
	hwloc_bitmap_free(own);
	hwloc_bitmap_free(shared);
	return machine;
}

int rank_first_threads(void)
{
	return job_ranks_on_node() > 1 ? job_ranks_on_node() : 1;
}

struct cache_sizes rank_share_of_caches(const struct machine *machine)
{
	struct cache_sizes caches = machine_caches(machine);
	int ranks = rank_first_threads(), instances = machine_last_cache_count(machine);
	int sharers = (ranks - 1) / instances + 1;
	if (caches.l3 > 0 && sharers > 1) {
		size_t share = caches.l3 / (size_t)sharers / 1024 * 1024;
		caches.l3 = share > caches.l2 ? share : caches.l2;
	}
	return caches;
}

static bool may_start_remote_ranks(char *const command[])
{
	static const char *const host_options[] = {"H", "host", "hosts", "hostfile", "machinefile", "f"};
	if (!runs_program(command, "mpirun") && !runs_program(command, "mpiexec"))
		return false;
	const char *nodes = getenv("SLURM_JOB_NUM_NODES");
	bool remote = nodes && strtol(nodes, NULL, 10) > 1;
	for (char *const *word = command + 1; *word; word++)
		for (size_t i = 0; **word == '-' && i < ARRAY_LENGTH(host_options); i++)
			remote |= strcmp(*word + strspn(*word, "-"), host_options[i]) == 0;
	return remote;
}

static bool is_slight(const struct counts *part, const struct counts *total)
{
	static const double share = 1e-3;
	return part->seconds.value <= share * total->seconds.value &&
	       part->flops.value <= share * total->flops.value && !(part->int_ops > share * total->int_ops) &&
	       part->dram_bytes.value <= share * total->dram_bytes.value;
}

// Loops with next to no work would be a third of each file, and a job may have thousands of files.
static void drop_slight_loops(struct result *result)
{
	for (size_t i = 0; i < result->functions.count; i++) {
		struct parts *loops = &result->functions.items[i].loops;
		size_t kept = 0;
		for (size_t j = 0; j < loops->count; j++) {
			if (is_slight(&loops->items[j].point.counts, &result->total.counts))
				part_release(&loops->items[j]);
			else
				loops->items[kept++] = loops->items[j];
		}
		loops->count = kept;
	}
}

void rank_describe(struct result *result)
{
	result->rank = job_rank();
	if (result->rank >= 0) {
		result->job.id = job_id();
		result->job.size = job_size();
	}
	if (result->job.size > 1)
		drop_slight_loops(result);
	while (result->job.size > 1 && result->timeline.count > MOST_RANK_STEPS)
		timeline_pair(&result->timeline);
	if (may_start_remote_ranks(result->command))
		notes_add_code(&result->notes, NOTE_REMOTE_RANKS);
}

void rank_note_file_names(const struct reports *reports, struct result *result)
{
	struct note *note = NULL;
	for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++) {
		if (!reports->rank_patterns[format])
			continue;
		if (!note)
			note = notes_add_code(&result->notes, NOTE_FILE_FOR_EACH_RANK);
		note->numbers[0]++;
		note_add_text(note, "%s", reports->rank_patterns[format]);
	}
}

void rank_print_line(const struct run_options *options, const struct result *result)
{
	if (!options->one_line)
		return;
	char *line = job_rank_line(result);
	fputs(line, stderr);
	free(line);
}
