// Each group of notes has a function, which returns NULL for a note of another group.
#include "words/note_text.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"
#include "words/figure.h"

static const char *const without_arguments[NOTE_CODE_COUNT] = {
	[NOTE_FLOPS_UNKNOWN] =
		"Flops are unknown: some counters never ran. The program was too short for each "
		"to get a turn, or another profiler held them.",
	[NOTE_FLOPS_UPPER_BOUND] =
		"Flops are an upper bound: this CPU counts an instruction again each time it waits for data.",
	[NOTE_NO_PRECISION] =
		"The compute roof goes by flops per instruction; --split-precision tells fp64 from fp32.",
	[NOTE_NO_WIDTH] = "These counters do not tell vector width, so the compute roof is the widest one.",
	[NOTE_NO_PRECISION_OR_WIDTH] =
		"These counters tell neither precision nor vector width, so the compute "
		"roof is the widest one; --backend instrument finds the program's own.",
	[NOTE_FLOPS_UNSAMPLED] = "Functions have no flops: no counter was free to sample them, or the "
				 "samples missed most of them.",
	[NOTE_NO_DRAM_COUNTER] = "No counter here gives DRAM bytes; 'rlprof doctor' says why.",
	[NOTE_DRAM_UNKNOWN] = "DRAM bytes are unknown: the program ended before each memory counter had its "
			      "turn. Give it more work.",
	[NOTE_DRAM_READS_ONLY] =
		"DRAM bytes are reads alone. Write-backs can double them and halve the intensity, "
		"and non-temporal stores add more; 'rlprof doctor' tells how to count them.",
	[NOTE_DRAM_WRITES_ESTIMATED] = "DRAM writes are the core's estimate, not a count.",
	[NOTE_OTHER_SOCKETS] =
		"Other sockets were busy, so their DRAM traffic is left out, with any that the "
		"program caused there.",
	[NOTE_REGIONS_IN_THREADS] =
		"Several threads opened regions, and hardware counters give a region all that "
		"the program did while any had it open. If they were in different regions at once, use "
		"--backend instrument.",
	[NOTE_EXACT_WORK_DIFFERS] =
		"The program's work differs from run to run, so --exact cannot join one "
		"run's counts to another's time. These numbers are from one ordinary run. "
		"Give the program a fixed amount of work to use --exact.",
	[NOTE_STAYS_TRANSLATED] = "A process could not be handed back safely after --duration, so it runs on "
				  "translated and somewhat slower.",
	[NOTE_UNKNOWN_PYTHON] = "This Python's lines and functions cannot be read, so only native names are "
				"shown. For them, use CPython 3.10 to 3.14, built with the GIL.",
	[NOTE_NO_OWN_LINES] = "--own matches no source file that did much of the work. Check its glob, and "
			      "that the code was built with -g.",
	[NOTE_UNFINISHED] = "This is the result so far of a run that had not ended when it was saved.",
	[NOTE_REMOTE_RANKS] = "Only the ranks on this node are counted. For the others, write: mpirun rlprof "
			      "--json 'out.%r.json' PROGRAM",
	[NOTE_DRAM_IN_OTHER_RANK] =
		"The first rank on this node counts the DRAM bytes of all. Merge the ranks' files "
		"with 'rlprof report', or use --backend instrument for this rank's own.",
	[NOTE_JOB_DRAM_CUT_SHORT] =
		"DRAM bytes may be too low: the first rank on a node counts them for all, and it "
		"ran for less time than another rank there.",
	[NOTE_JOB_DRAM_MISSING] =
		"DRAM bytes are unknown: the first rank on a node counts them for all, and on some "
		"node no file has them. Profile that rank too, or use --backend instrument.",
	[NOTE_MIXED_SOURCES] =
		"The ranks were not all counted in the same way: give each the same --backend and --isa.",
	[NOTE_JOB_OTHER_WORK] = "DRAM bytes are doubtful: the counters see whole sockets, and work outside "
				"the job shared them.",
	[NOTE_JOB_OTHER_SOCKETS] =
		"Other sockets were busy, so their DRAM traffic is left out, with any that "
		"the job caused there.",
	[NOTE_JOB_ROOFS_SCALED] =
		"The ranks saved roofs for fewer cores than they held together, so the "
		"roofs are scaled up, and those of DRAM and L3 may be far too high. Save "
		"a whole node's with 'rlprof machine --json FILE', and run the ranks with --machine FILE.",
};

static const char *const reasons_uncounted[NOTE_CODE_COUNT] = {
	[NOTE_UNCOUNTED_FORMAT] = "it is not an x86-64 program",
	[NOTE_UNCOUNTED_PRIVILEGED] = "it is setuid or setgid, has file capabilities, or cannot be read",
	[NOTE_UNCOUNTED_UNREACHABLE] =
		"it was started as another user, or where rlprof's /proc is out of reach",
	[NOTE_UNCOUNTED_INSTRUCTION] = "from an instruction that rlprof cannot translate",
	[NOTE_UNCOUNTED_SEGMENT] = "from its first use of %gs, which rlprof needs for itself",
	[NOTE_UNCOUNTED_SANDBOX] = "from when it restricted its own system calls",
	[NOTE_UNCOUNTED_DEBUGGER] = "from when it was debugged or single-stepped",
	[NOTE_UNCOUNTED_LIMIT] =
		"it passed a limit on address space (ulimit -v), open files, code, threads or processes",
	[NOTE_UNCOUNTED_UNTRACEABLE] =
		("it could not be stopped for a moment after --delay, being privileged "
		 "or waiting in the kernel; run without --delay"),
	[NOTE_UNCOUNTED_RESTARTABLE] =
		"it uses restartable sequences, which are not safe to take over; run without --delay",
	[NOTE_UNCOUNTED_SHADOW_STACK] =
		"it has a shadow stack, which is not safe to take over; run without --delay",
};

static const char *first_text(const struct note *note)
{
	return note->text_count > 0 ? note->texts[0] : "";
}

// For a note whose texts are the first few of as many as its first number says: "a, b and 3 more".
static char *list_of_texts(const struct note *note, const char *quote)
{
	char *list;
	size_t size;
	FILE *stream = xopen_memstream(&list, &size);
	for (size_t i = 0; i < note->text_count; i++)
		fprintf(stream, "%s%s%s%s", i ? ", " : "", quote, note->texts[i], quote);
	double unnamed = note->numbers[0] - (double)note->text_count;
	if (unnamed > 0)
		fprintf(stream, " and %.0f more", unnamed);
	fclose(stream);
	return list;
}

static char *still_running(const struct note *note)
{
	char *names = list_of_texts(note, "");
	char *text = xasprintf("Still running, and counted only until now: %s.", names);
	free(names);
	return text;
}

static char *on_translator(const struct note *note)
{
	if (reasons_uncounted[note->code])
		return xasprintf("%s ran uncounted: %s.", first_text(note), reasons_uncounted[note->code]);
	switch (note->code) {
	case NOTE_UNCOUNTED_PROCESSES:
		return xasprintf("In all, %.0f processes ran uncounted.", note->numbers[0]);
	case NOTE_STILL_RUNNING:
		return still_running(note);
	case NOTE_UNWRITTEN_MEMORY:
		return xasprintf("The program read %s of memory that it never wrote. All such memory is the "
				 "kernel's one page of zeros, so it came from cache, not DRAM. That spoils a "
				 "benchmark: initialise the arrays.",
				 figure_with_unit(note->numbers[0], "B").text);
	default:
		return NULL;
	}
}

static char *on_counters(const struct note *note)
{
	const double *numbers = note->numbers;
	switch (note->code) {
	case NOTE_COUNTERS_LOST:
		return xasprintf(
			"The counters followed %.2f of the program's %.2f CPU seconds. Linux removes "
			"them from setuid, setgid and unreadable programs; profile an ordinary copy.",
			numbers[0], numbers[1]);
	case NOTE_UNCOUNTED_CORES:
		return xasprintf(
			"The program spent %.0f%% of its time on cores whose flops were not counted. "
			"Keep it on the performance cores with taskset.",
			100 * numbers[0]);
	case NOTE_NO_SAMPLES:
		return xasprintf("There are no functions, since Linux refused to sample the program (%s). "
				 "Check 'ulimit -l' and 'ulimit -Hn'.",
				 first_text(note));
	case NOTE_STACKS_CUT:
		return xasprintf("In %.0f%% of the samples the stack could not be followed to its end, so "
				 "callers and lines may have more than is shown.",
				 100 * numbers[0]);
	case NOTE_SAMPLES_LOST:
		return xasprintf("Linux dropped %.0f records that rlprof did not read in time, so the "
				 "functions' ranges are wider.",
				 numbers[0]);
	case NOTE_MULTIPLEXED:
		return xasprintf("The events took turns on the counters, so counts are scaled up from %.0f%% "
				 "of the time.",
				 100 * numbers[0]);
	case NOTE_IDLE_TRAFFIC:
		return xasprintf(
			"DRAM bytes are rough: %.0f%% of what the counters saw was taken off as idle "
			"traffic (%.3g GB/s).",
			100 * numbers[0], numbers[1]);
	case NOTE_OTHER_WORK:
		return xasprintf("DRAM bytes are doubtful: the counters see whole sockets, where other work "
				 "took %.1f CPU seconds to the program's %.1f.",
				 numbers[0], numbers[1]);
	default:
		return NULL;
	}
}

__attribute__((format(printf, 2, 3))) static char *named_regions(const struct note *note, const char *format,
								 ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *problem = xvasprintf(format, arguments);
	va_end(arguments);
	char *names = list_of_texts(note, "'");
	char *text = xasprintf("Region%s %s: %s.", note->numbers[0] > 1 ? "s" : "", names, problem);
	free(names);
	free(problem);
	return text;
}

static char *on_regions(const struct note *note)
{
	switch (note->code) {
	case NOTE_REGION_UNENDED:
		return named_regions(note,
				     "unbalanced: begun and not ended, so counted until its thread or "
				     "program ended. Call rlprof_end with the same name on every way out");
	case NOTE_REGION_UNBEGUN:
		return named_regions(note, "unbalanced: ended while not open, which was ignored. Call "
					   "rlprof_begin with the same name first, in the same thread");
	case NOTE_REGION_NAME_CUT:
		return named_regions(note,
				     "the name was cut to %.0f bytes, and all names that agree that far "
				     "count as one. Use a shorter one",
				     note->numbers[1]);
	case NOTE_REGION_TOO_DEEP:
		return named_regions(note,
				     "left out, since %.0f other regions were open around it. Nest fewer",
				     note->numbers[1]);
	case NOTE_REGION_OUT_OF_ROOM:
		return named_regions(
			note, "left out, since the room for the counts of regions ran out. Use fewer names");
	case NOTE_REGION_NO_COUNTERS:
		return named_regions(note,
				     "left out, since the program could not get the counters' descriptors, "
				     "or closed them. Raise ulimit -n, or use --backend instrument");
	case NOTE_TOO_MANY_REGIONS:
		return xasprintf("The program named more than %.0f regions, and the later ones are left out. "
				 "Keep loop indices out of names.",
				 note->numbers[0]);
	case NOTE_REGIONS_UNREACHABLE:
		return xasprintf(
			"The regions of a process are left out, since it could not open rlprof's "
			"/proc/%.0f/fd, as under another user or in a container. Start rlprof there, "
			"or use --backend instrument.",
			note->numbers[0]);
	default:
		return NULL;
	}
}

static char *on_runs(const struct note *note)
{
	const double *numbers = note->numbers;
	switch (note->code) {
	case NOTE_CPU_QUOTA:
		return xasprintf("The run was throttled by a CPU quota of %s, so its speeds are lower than "
				 "the machine allows. "
				 "Raise the quota (docker --cpus, a Kubernetes CPU limit, systemd's "
				 "CPUQuota), or run no more threads than it covers.",
				 figure_cpus(numbers[0]).text);
	case NOTE_STRETCH:
		return xasprintf("This is only the stretch from %s to %s after the program's start.",
				 figure_seconds(numbers[0]).text, figure_seconds(numbers[1]).text);
	case NOTE_SPAN:
		return xasprintf(
			"This is only %s to %s of the saved run. Functions are known only for all of it.",
			figure_seconds(numbers[0]).text, figure_seconds(numbers[1]).text);
	case NOTE_RUNS_DIFFER:
		return xasprintf(
			"The %.0f runs did different amounts of work, so this is the one run of median "
			"speed. Give the program a fixed amount of work to get a median with its range.",
			numbers[0]);
	case NOTE_RUN_FAILED:
	case NOTE_RUN_INTERRUPTED:
		return xasprintf("Run %.0f of %.0f %s, and was the last. These numbers are from %s.",
				 numbers[0], numbers[1],
				 note->code == NOTE_RUN_FAILED ? "failed" : "was interrupted",
				 numbers[2] == 1 ? "the first run alone" : "the runs before it");
	case NOTE_EXACT_TIME_DIFFERS:
		return xasprintf(
			"Untouched runs took %.3g s, so far from the counted run that their work may "
			"differ. These numbers are from that one run, without --exact.",
			numbers[0]);
	default:
		return NULL;
	}
}

static char *missing_ranks(const struct note *note)
{
	double found = note->numbers[1], size = note->numbers[2];
	bool one = size - found == 1;
	char *gaps = list_of_texts(note, "");
	char *text = xasprintf("Rank%s %s %s missing, so this is %.0f of the job's %s%.0f ranks.",
			       one ? "" : "s", gaps, one ? "is" : "are", found,
			       note->code == NOTE_RANKS_MISSING ? "" : "at least ", size);
	free(gaps);
	return text;
}

static char *file_for_each_rank(const struct note *note)
{
	char *names = list_of_texts(note, "'");
	char *text = xasprintf(
		"So that no rank replaces another's file, those after rank 0 write %s. To choose the "
		"names, put %%r, which stands for the rank, in them.",
		names);
	free(names);
	return text;
}

static char *on_jobs(const struct note *note)
{
	const double *numbers = note->numbers;
	switch (note->code) {
	case NOTE_FILE_FOR_EACH_RANK:
		return file_for_each_rank(note);
	case NOTE_RANK_FAILED:
		return xasprintf("It ended with status %.0f.", numbers[0]);
	case NOTE_RANKS_MISSING:
	case NOTE_RANKS_MISSING_OF_UNKNOWN:
		return missing_ranks(note);
	case NOTE_MORE_IN_RANKS:
		return xasprintf("The ranks' own files have %.0f more notes.", numbers[0]);
	case NOTE_JOB_ABOVE_DRAM_ROOF:
		return xasprintf("The simulated DRAM traffic is above its roof. If a rank's data is about as "
				 "small as L3, the ranks had more L3 than the share that each simulated: run "
				 "them with "
				 "--cache %.0fK,%.0fK,%.0fK. If not, the roof is too low: run 'rlprof "
				 "machine --force', "
				 "and then the job.",
				 floor(numbers[0] / 1024), floor(numbers[1] / 1024),
				 floor(numbers[2] / 1024));
	default:
		return NULL;
	}
}

static char *without_ranks(const struct note *note)
{
	static note_wording *const groups[] = {on_translator, on_counters, on_regions, on_runs, on_jobs};
	if (without_arguments[note->code])
		return xstrdup(without_arguments[note->code]);
	for (size_t i = 0; i < ARRAY_LENGTH(groups); i++) {
		char *text = groups[i](note);
		if (text)
			return text;
	}
	// NOTE_SENTENCE and NOTE_CPU_CAVEAT bring their own words.
	return xstrdup(first_text(note));
}

char *note_text(const struct note *note)
{
	char *own = without_ranks(note);
	if (note->ranks <= 0)
		return own;
	char *text = note->ranks == 1 ? xasprintf("Rank %d: %s", note->rank, own)
				      : xasprintf("Rank %d, and %d more like it: %s", note->rank,
						  note->ranks - 1, own);
	free(own);
	return text;
}
