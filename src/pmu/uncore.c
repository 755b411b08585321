#include "pmu/uncore.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "pmu/affinity.h"
#include "pmu/platform.h"
#include "pmu/scaling.h"
#include "util/launcher.h"
#include "util/util.h"

// Idle traffic is sampled before and after the program, out of the 20 ms that a run may add.
static const double idle_window_seconds = 0.002;
// Busy time comes in ticks, and includes rlprof's own.
static const double busy_slack_seconds = 0.03;
// Other work and idle traffic get a note above this share of the program's CPU time and bytes.
static const double doubtful_share = 0.25;

static bool is_among(const struct counter *counter, hwloc_const_bitmap_t cpus)
{
	return !cpus || hwloc_bitmap_isset(cpus, counter->cpu);
}

void uncore_watch_idle(struct counters *counters, double seconds)
{
	counters_read(counters);
	nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
	counters_read(counters);
}

// Some counters over one window.
struct turns {
	double bytes_per_second; // the sum over those that ran
	int ran, waited;
};

static void add_turn(struct turns *turns, const struct counter *counter)
{
	struct reading reading = counter->recent;
	if (!reading.running) {
		turns->waited++;
		return;
	}
	turns->ran++;
	turns->bytes_per_second += counter->weight * 1e9 * (double)reading.count / (double)reading.running;
}

// A window is shorter than a turn, so where events outnumber the counters, some never run in it. Each of
// those is given the mean rate of the events of its quantity that ran, or failing that, of all that ran.
struct idle_traffic uncore_idle_traffic(const struct counters *counters, hwloc_const_bitmap_t cpus)
{
	struct turns all = {0}, by_quantity[QUANTITY_COUNT] = {0};
	for (const struct counter *counter = counters->items; counter < counters->items + counters->count;
	     counter++) {
		if (is_among(counter, cpus)) {
			add_turn(&all, counter);
			add_turn(&by_quantity[counter->event->quantity], counter);
		}
	}
	struct idle_traffic idle = {0};
	for (enum quantity quantity = 0; all.ran && quantity < QUANTITY_COUNT; quantity++) {
		const struct turns *own = &by_quantity[quantity], *sample = own->ran ? own : &all;
		idle.bytes_per_second[quantity] =
			(own->ran + own->waited) * sample->bytes_per_second / sample->ran;
	}
	return idle;
}

// The CPU time that each side has spent on programs since boot.
static void read_busy_seconds(const struct uncore_run *run, double busy[SIDE_COUNT])
{
	busy[SIDE_HOME] = busy[SIDE_AWAY] = 0;
	char *text = platform_text("/proc/stat"), *rest = text;
	double ticks_per_second = (double)sysconf(_SC_CLK_TCK);
	strsep(&rest, "\n"); // the sum of all CPUs
	for (char *line; (line = strsep(&rest, "\n")) && strncmp(line, "cpu", 3) == 0;) {
		long cpu = strtol(line + 3, &line, 10);
		enum socket_side side = hwloc_bitmap_isset(run->cpus[SIDE_AWAY], cpu) ? SIDE_AWAY : SIDE_HOME;
		for (int field = 0; field < 3; field++) // user, nice, system
			busy[side] += strtod(line, &line) / ticks_per_second;
	}
	free(text);
}

// Sockets are numbered in the order of their counters, which is the same for every process on the host.
static void number_socket(struct uncore_run *run, enum socket_side side)
{
	if (run->socket_count < INT_WIDTH - 1)
		run->socket_masks[side] |= 1 << run->socket_count++;
}

// The first rank on a node counts for the others too, and they may be on any of the launcher's CPUs.
static hwloc_bitmap_t cpus_to_watch(void)
{
	hwloc_bitmap_t cpus = affinity_get();
	if (job_rank_on_node() != 0 || job_ranks_on_node() == 1)
		return cpus;
	hwloc_bitmap_t of_job = job_launcher_cpus();
	if (of_job)
		hwloc_bitmap_or(cpus, cpus, of_job);
	else
		hwloc_bitmap_fill(cpus);
	hwloc_bitmap_free(of_job);
	return cpus;
}

static void divide_sockets(struct uncore_run *run)
{
	hwloc_bitmap_t allowed = cpus_to_watch(), seen = hwloc_bitmap_alloc();
	run->cpus[SIDE_AWAY] = hwloc_bitmap_alloc();
	for (size_t i = 0; i < run->counters->count; i++) {
		int cpu = run->counters->items[i].cpu;
		if (hwloc_bitmap_isset(seen, cpu))
			continue;
		hwloc_bitmap_set(seen, cpu);
		hwloc_bitmap_t socket =
			platform_cpus("/sys/devices/system/cpu/cpu%d/topology/core_siblings_list", cpu);
		bool away = socket && !hwloc_bitmap_intersects(socket, allowed);
		number_socket(run, away ? SIDE_AWAY : SIDE_HOME);
		if (socket)
			hwloc_bitmap_or(seen, seen, socket);
		if (away)
			hwloc_bitmap_or(run->cpus[SIDE_AWAY], run->cpus[SIDE_AWAY], socket);
		hwloc_bitmap_free(socket);
	}
	run->cpus[SIDE_HOME] = hwloc_bitmap_alloc();
	hwloc_bitmap_not(run->cpus[SIDE_HOME], run->cpus[SIDE_AWAY]);
	hwloc_bitmap_free(seen);
	hwloc_bitmap_free(allowed);
}

int uncore_start(struct uncore_run *run, struct counters *counters, struct failure *failure)
{
	*run = (struct uncore_run){.counters = counters};
	divide_sockets(run);
	if (counters_open(counters, CALLING_THREAD, failure) < 0)
		return -1;
	read_busy_seconds(run, run->busy_before);
	uncore_watch_idle(counters, idle_window_seconds);
	for (enum socket_side side = 0; side < SIDE_COUNT; side++)
		run->idle_before[side] = uncore_idle_traffic(counters, run->cpus[side]);
	run->started = monotonic_seconds();
	return 0;
}

void uncore_restart(struct uncore_run *run)
{
	read_busy_seconds(run, run->busy_before);
	counters_read(run->counters);
	run->started = monotonic_seconds();
}

static void take_recent_bytes(struct uncore_run *run, double seconds)
{
	const struct counters *counters = run->counters;
	struct side_reading *sides = run->sides;
	for (enum socket_side side = 0; side < SIDE_COUNT; side++)
		memset(sides[side].bytes, 0, sizeof(sides[side].bytes));
	for (const struct counter *counter = counters->items; counter < counters->items + counters->count;
	     counter++) {
		enum socket_side side = is_among(counter, run->cpus[SIDE_HOME]) ? SIDE_HOME : SIDE_AWAY;
		estimate_add(&sides[side].bytes[counter->event->quantity], counter->weight,
			     scale_reading(counter->recent, seconds));
	}
}

// Returns the seconds that the readings span. Beside a program that still runs, no idle traffic can be seen.
static double read_sides(struct uncore_run *run, bool still_runs)
{
	struct counters *counters = run->counters;
	struct side_reading *sides = run->sides;
	double seconds = monotonic_seconds() - run->started, busy[SIDE_COUNT];
	counters_read(counters);
	take_recent_bytes(run, seconds);
	read_busy_seconds(run, busy);
	if (!still_runs)
		uncore_watch_idle(counters, idle_window_seconds);
	for (enum socket_side side = 0; side < SIDE_COUNT; side++) {
		sides[side].idle_before = run->idle_before[side];
		sides[side].idle_after =
			still_runs ? run->idle_before[side] : uncore_idle_traffic(counters, run->cpus[side]);
		sides[side].busy_seconds = busy[side] - run->busy_before[side];
	}
	return seconds;
}

// Idle traffic is watched for 2 ms before the run and after it. A burst there would be scaled up over the
// whole run, so the quieter of the two windows counts.
static struct estimate idle_bytes(const struct side_reading *side, enum quantity quantity, double seconds)
{
	double before = side->idle_before.bytes_per_second[quantity] * seconds;
	double after = side->idle_after.bytes_per_second[quantity] * seconds;
	return (struct estimate){fmin(before, after), fmin(before, after) / 2, fmax(before, after) * 2};
}

// The program's bytes as far as they can be told from the rest.
struct attribution {
	double by_quantity[QUANTITY_COUNT];
	struct estimate total;
	double idle_bytes;
};

static void attribute(struct attribution *sum, const struct side_reading *side, double seconds)
{
	for (enum quantity quantity = QUANTITY_DRAM_READ; quantity <= QUANTITY_DRAM; quantity++) {
		struct estimate bytes = side->bytes[quantity], idle = idle_bytes(side, quantity, seconds);
		estimate_add(&bytes, -1, idle);
		bytes = estimate_not_negative(bytes);
		sum->by_quantity[quantity] += bytes.value;
		estimate_add(&sum->total, 1, bytes);
		sum->idle_bytes += idle.value;
	}
}

static bool is_much(double other_seconds, double own_seconds)
{
	return other_seconds > busy_slack_seconds + doubtful_share * own_seconds;
}

static void attribute_away(struct attribution *sum, const struct uncore_run *run, double seconds)
{
	struct attribution away = {0};
	attribute(run->leaves_out_away ? &away : sum, &run->sides[SIDE_AWAY], seconds);
	sum->total.high += fmin(away.total.high, sum->total.high);
}

// Quiet sockets count even where the program cannot run, since its memory may be there.
static struct attribution attribute_sides(struct uncore_run *run, double seconds,
					  struct measurement *measurement)
{
	const struct side_reading *sides = run->sides;
	double own = measurement->total.working_seconds;
	double other = sides[SIDE_HOME].busy_seconds - own;
	bool stayed_home = !is_much(-other, own);
	struct attribution sum = {0};
	attribute(&sum, &sides[SIDE_HOME], seconds);
	struct socket_view *view = &measurement->sockets;
	*view = (struct socket_view){run->socket_count, run->socket_masks[SIDE_HOME],
				     sides[SIDE_HOME].busy_seconds, sum.total};
	run->leaves_out_away = stayed_home && is_much(sides[SIDE_AWAY].busy_seconds, own);
	attribute_away(&sum, run, seconds);
	if (run->leaves_out_away) {
		notes_add_code(&measurement->notes, NOTE_OTHER_SOCKETS);
	} else {
		other += sides[SIDE_AWAY].busy_seconds;
		view->mask |= run->socket_masks[SIDE_AWAY];
		view->busy_seconds += sides[SIDE_AWAY].busy_seconds;
		view->bytes = sum.total;
	}
	run->is_crowded = is_much(other, own);
	if (run->is_crowded) {
		sum.total.low = 0;
		notes_add(&measurement->notes,
			  (struct note){.code = NOTE_OTHER_WORK, .numbers = {other, own}});
	}
	return sum;
}

static void set_dram(struct counts *counts, const struct uncore_run *run, const struct attribution *sum)
{
	counts->dram_bytes = isnan(sum->total.value) ? exactly(NAN) : sum->total;
	if (!isnan(sum->total.value) && event_set_counts(run->counters->items[0].set, QUANTITY_DRAM_WRITE))
		counts->traffic[LEVEL_DRAM] = (struct traffic){sum->by_quantity[QUANTITY_DRAM_READ],
							       sum->by_quantity[QUANTITY_DRAM_WRITE]};
}

void uncore_finish(struct uncore_run *run, bool still_runs, struct measurement *measurement)
{
	double seconds = read_sides(run, still_runs);
	struct attribution sum = attribute_sides(run, seconds, measurement);
	set_dram(&measurement->total, run, &sum);
	if (isnan(sum.total.value)) {
		notes_add_code(&measurement->notes, NOTE_DRAM_UNKNOWN);
		return;
	}
	double idle_share = sum.idle_bytes / (sum.idle_bytes + sum.total.value);
	if (sum.idle_bytes > doubtful_share * sum.total.value)
		notes_add(&measurement->notes,
			  (struct note){.code = NOTE_IDLE_TRAFFIC,
					.numbers = {idle_share, sum.idle_bytes / seconds / 1e9}});
}

void uncore_count_recent(struct uncore_run *run, struct counts *counts)
{
	double seconds = 1e-9 * (double)run->counters->items[0].recent.enabled;
	struct attribution sum = {0};
	take_recent_bytes(run, seconds);
	attribute(&sum, &run->sides[SIDE_HOME], seconds);
	attribute_away(&sum, run, seconds);
	if (run->is_crowded)
		sum.total.low = 0;
	set_dram(counts, run, &sum);
}

void uncore_release(struct uncore_run *run)
{
	if (run->counters)
		counters_close(run->counters);
	for (enum socket_side side = 0; side < SIDE_COUNT; side++)
		hwloc_bitmap_free(run->cpus[side]);
	*run = (struct uncore_run){0};
}
