#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/authorship.h"
#include "model/bottlenecks.h"
#include "model/function_pattern.h"
#include "model/hot_spots.h"
#include "model/thread_balance.h"
#include "report/tips.h"
#include "util/util.h"
#include "words/append.h"
#include "words/figure.h"
#include "words/part_names.h"

enum { MOST_PLACES = 3, NAME_COLUMNS = 40 };

static const double least_thread_gain = 1.4, least_imbalance = 1.15;
static const double most_crowded_threads = 0.85, least_parallel_threads = 1.05;

// The longest functions and loops. If those cover little of the time, there is one spot, for the whole run,
// and it has no function.
struct hot_spots {
	struct hot_spot *items;
	size_t count;
};

static struct hot_spots find_main_spots(const struct result *result)
{
	double seconds = result->total.counts.seconds.value, covered = 0;
	const struct part **functions = headline_parts(result, &result->functions);
	struct hot_spots spots = {hot_spots_of(functions, seconds), 0};
	free(functions);
	for (const struct hot_spot *spot = spots.items; spot->seconds >= LEAST_TIP_SHARE * seconds; spot++) {
		if (strcmp(spot->function->name, OTHER_FUNCTIONS) != 0) {
			covered += spot->seconds;
			spots.items[spots.count++] = *spot;
		}
	}
	if (result->headline_region || !(covered > 0.25 * seconds)) {
		spots.items[0] = (struct hot_spot){.point = &result->total, .seconds = seconds};
		spots.count = 1;
	}
	return spots;
}

static void add_tip(struct tips *tips, const struct result *result, const char *title, char *text,
		    double seconds)
{
	append(&text, " would save up to ");
	append_saving(&text, result, seconds);
	append(&text, ".");
	tips_add(tips, result, (struct tip){text, seconds, .title = title});
}

static bool is_unbalanced(const struct result *result, const struct thread_balance *balance)
{
	// Threads that ran one after another, or in turns, are not waiting for the busiest.
	bool holds_up_the_rest = balance->most_seconds > 0.7 * result->total.counts.seconds.value &&
				 balance->workers <= roofs_most_threads(&result->machine) &&
				 result->total.threads > least_parallel_threads;
	return balance->imbalance >= least_imbalance && holds_up_the_rest;
}

// In a mostly serial program the other threads only help in a few calls, so evening out their work would take
// more parallel code.
static bool is_mostly_serial(const struct result *result)
{
	// A script has one thread of its own, while those of its libraries spin and look like workers.
	if (result->lines.count > 0 && result->lines.items[0].is_python)
		return true;
	double serial = 0, all = 0;
	for (size_t i = 0; i < result->functions.count; i++) {
		const struct point *point = &result->functions.items[i].point;
		double seconds = fmax(point->counts.seconds.value, 0);
		all += seconds;
		serial += point->threads > least_parallel_threads ? 0 : seconds;
	}
	return serial > all / 2;
}

static void add_imbalance(struct tips *tips, const struct result *result)
{
	struct thread_balance balance = thread_balance_of(result);
	if (!is_unbalanced(result, &balance))
		return;
	char *text = xasprintf("The busiest thread works %sx as long as the mean. Sharing the work out more "
			       "evenly, or running more of it in parallel,",
			       figure(balance.imbalance).text);
	add_tip(tips, result, "Imbalance", text, balance.most_seconds - balance.mean_seconds);
}

// This tip is for a result whose backend could not tell page faults from system calls.
static void add_kernel_time(struct tips *tips, const struct result *result)
{
	const double *saved = result->total.counts.causes.saved;
	if (saved[CAUSE_PAGE_FAULTS] + saved[CAUSE_SYSTEM_CALLS] > 0)
		return;
	char *text = xstrdup("The kernel is serving system calls and ");
	if (result->page_faults >= 0)
		append(&text, "%.0f ", result->page_faults);
	append(&text,
	       "page faults. Reusing memory, huge pages, or fewer and larger calls ('strace -c' counts "
	       "them)");
	add_tip(tips, result, "The kernel", text,
		result_system_share(result) * result->total.counts.seconds.value);
}

// A function's time has no sleep in it, so less than one thread means that it waited for a CPU.
static double crowded_seconds(const struct result *result)
{
	struct hot_spots spots = find_main_spots(result);
	double seconds = 0;
	for (const struct hot_spot *spot = spots.items; spot < spots.items + spots.count; spot++)
		if (spot->function && spot->point->threads < most_crowded_threads)
			seconds += spot->seconds * (1 - spot->point->threads);
	free(spots.items);
	return seconds;
}

static void add_waiting(struct tips *tips, const struct result *result)
{
	const struct counts *counts = &result->total.counts;
	double idle = result->headline_region ? causes_seconds_saved(counts, CAUSE_WAITING)
					      : fmax(result_idle_share(result), 0) * counts->seconds.value;
	double crowded = crowded_seconds(result);
	// Throttled threads look as if they shared a CPU or slept, so a quota takes its time from those two.
	const struct note *quota = notes_find(&result->notes, NOTE_CPU_QUOTA);
	if (quota) {
		double throttled = quota->numbers[1] * counts->seconds.value;
		double as_crowded = fmin(throttled, crowded), as_idle = fmin(throttled - as_crowded, idle);
		crowded -= as_crowded;
		idle -= as_idle;
		add_tip(tips, result, "CPU quota",
			xasprintf("It waited for a CPU quota of %s. A higher quota, or none,",
				  figure_cpus(quota->numbers[0]).text),
			as_crowded + as_idle);
	}
	add_tip(tips, result, "Waiting",
		xstrdup("No thread is running: it waits for input, the disk, the network, a sleep or a free "
			"CPU. Ending that wait"),
		idle);
	add_tip(tips, result, "A shared CPU",
		xstrdup("It had to share its CPU with other work. A quiet machine"), crowded);
}

void add_run_tips(struct tips *tips, const struct result *result)
{
	if (!is_mostly_serial(result))
		add_imbalance(tips, result);
	add_kernel_time(tips, result);
	add_waiting(tips, result);
}

// More cores bring more pipes, and more of each level's bandwidth only as far as its roof says.
static double gain_from_threads(const struct point *point, const struct roofs *roofs)
{
	int used = point->roof_threads, most = roofs_most_threads(roofs);
	if (used < 1 || used >= most || (point->bound != BOUND_MEMORY && point->bound != BOUND_COMPUTE))
		return 1;
	struct cause_list causes = causes_listed(&point->counts);
	if (point_is_well_above_roof(point) || model_overshoots(point) ||
	    (causes.count > 0 && causes.items[0] == CAUSE_SHARING))
		return 1;
	double gain = roofs_peak_gflops(roofs, most, PRECISION_FP64) /
		      roofs_peak_gflops(roofs, used, PRECISION_FP64);
	if (resource_is_arithmetic(point->limiter))
		return gain;
	enum level level = (enum level)point->limiter;
	double of_level = roofs_peak_gb_per_s(roofs, most, level) / roofs_peak_gb_per_s(roofs, used, level);
	return point_is_judged_by_model(point) ? fmin(gain, of_level / fmin(point->fraction_of_roof, 1))
					       : of_level;
}

// The functions that a tip names.
struct named_functions {
	const struct part *functions[MOST_PLACES];
	int count;
};

static void add_name(struct named_functions *names, const struct part *function)
{
	for (int i = 0; i < names->count && i < MOST_PLACES; i++)
		if (names->functions[i] == function)
			return;
	if (names->count++ < MOST_PLACES)
		names->functions[names->count - 1] = function;
}

static void append_names(char **text, const struct named_functions *names)
{
	for (int i = 0; i < names->count && i < MOST_PLACES; i++) {
		char *name = short_function_name(names->functions[i]->name, NAME_COLUMNS);
		append(text, "%s%s", i == 0 ? " in " : ", ", name);
		free(name);
	}
	if (names->count > MOST_PLACES)
		append(text, " and more");
}

static void add_unused_cores(struct tips *tips, const struct result *result)
{
	if (result->rank >= 0 || result->job.member_count > 0)
		return;
	const struct roofs *roofs = &result->machine;
	int most = roofs_most_threads(roofs), used = 0;
	struct thread_balance balance = thread_balance_of(result);
	bool all_cores_work = balance.workers >= most && is_unbalanced(result, &balance);
	struct hot_spots spots = find_main_spots(result);
	struct named_functions names = {0};
	double seconds = 0;
	for (const struct hot_spot *spot = spots.items; spot < spots.items + spots.count; spot++) {
		double gain = gain_from_threads(spot->point, roofs);
		// Parallel code that has a thread on each core is unbalanced, which is another tip.
		bool uses_all = all_cores_work && spot->point->threads > least_parallel_threads;
		if (!(gain >= least_thread_gain) || uses_all)
			continue;
		used = used ?: spot->point->roof_threads;
		seconds += spot->seconds * fmin(spot->point->threads, 1) * (1 - 1 / gain);
		if (spot->function && authorship_in_function(result, spot->function, NULL) == CODE_OF_USER)
			add_name(&names, spot->function);
	}
	free(spots.items);
	const struct roof_conditions *conditions = roofs_find_conditions(roofs, most);
	char *text = xasprintf("%d of %d %s used", used, most,
			       conditions && conditions->cores < most ? "hardware threads" : "cores");
	append_names(&text, &names);
	append(&text, ". Using all of them");
	add_tip(tips, result, "Unused cores", text, seconds);
}

void add_parallelism_tips(struct tips *tips, const struct result *result)
{
	if (is_mostly_serial(result))
		add_imbalance(tips, result);
	add_unused_cores(tips, result);
}
