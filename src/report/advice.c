#include "report/advice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/balance.h"
#include "model/phases.h"
#include "report/figure.h"
#include "report/part_names.h"
#include "report/remedies.h"
#include "report/rows.h"

enum { MOST_TIPS = 3, MOST_PLACES = 3, NAME_COLUMNS = 40 };

// Of the whole time: what a spot must take, and what a tip must save.
static const double least_share = 0.05;
static const double least_thread_gain = 1.4, least_imbalance = 1.15;
static const double most_crowded_threads = 0.85, least_parallel_threads = 1.05;
// About what the kernel takes to serve a page fault.
static const double seconds_per_page_fault = 0.5e-6;
// Starting a process takes a fair part of a shorter run.
static const double least_telling_seconds = 0.01;

// Each wording of a remedy makes one tip, however many spots it applies to.
enum {
	TIP_THREADS = REMEDY_COUNT * MOST_WORDINGS,
	TIP_IMBALANCE,
	TIP_KERNEL,
	TIP_IDLE,
	TIP_CROWDED,
	TIP_QUOTA,
	TIP_COUNT
};

struct tip {
	double seconds; // that it could save
	char *text, *places;
	const struct part *named[MOST_PLACES];
	int place_count;
};

// The spots to advise on; where functions tell nothing, one for the whole with no function.
struct subjects {
	struct hot_spot *spots;
	size_t count;
};

static struct subjects find_subjects(const struct result *result)
{
	double seconds = result->total.counts.seconds.value, covered = 0;
	const struct part **functions =
		result->headline_function ? parts_matching(&result->functions, result->headline_function)
					  : parts_list(&result->functions);
	struct subjects subjects = {hot_spots_of(functions, seconds), 0};
	free(functions);
	for (const struct hot_spot *spot = subjects.spots; spot->seconds >= least_share * seconds; spot++) {
		if (strcmp(spot->function->name, OTHER_FUNCTIONS) != 0) {
			covered += spot->seconds;
			subjects.spots[subjects.count++] = *spot;
		}
	}
	if (result->headline_region || !(covered > 0.25 * seconds)) {
		subjects.spots[0] = (struct hot_spot){.point = &result->total, .seconds = seconds};
		subjects.count = 1;
	}
	return subjects;
}

// What a function does outside its loops needs no mention beside one of them.
static bool is_named(const struct tip *tip, const struct hot_spot *spot)
{
	for (int i = 0; !spot->loop && i < tip->place_count && i < MOST_PLACES; i++)
		if (tip->named[i] == spot->function)
			return true;
	return false;
}

static void add_place(struct tip *tip, const struct hot_spot *spot)
{
	if (!spot->function || is_named(tip, spot) || tip->place_count++ >= MOST_PLACES)
		return;
	tip->named[tip->place_count - 1] = spot->function;
	char *name = short_function_name(spot->function->name, NAME_COLUMNS);
	char *place = spot->loop ? short_place(spot->loop) : NULL;
	append(&tip->places, "%s%s", tip->places ? ", " : "", name);
	if (place)
		append(&tip->places, " (%s)", place);
	free(place);
	free(name);
}

// A function's time has no sleep in it, so less than one thread means that it waited for a CPU.
static double crowded_share(const struct hot_spot *spot)
{
	return spot->function && spot->point->threads < most_crowded_threads ? 1 - spot->point->threads : 0;
}

// Nothing tells in which function the kernel worked. It is taken to explain what it can of the gap to the
// roof of the spots with the least to show for their time.
static double outside_share(const struct result *result, const struct subjects *subjects,
			    const struct hot_spot *spot)
{
	double system = fmax(result_system_share(result), 0);
	if (!spot->function)
		return system + fmax(result_idle_share(result), 0);
	if (spot->point->fraction_of_roof >= AT_THE_ROOF)
		return 0;
	double seconds = system * result->total.counts.seconds.value;
	for (const struct hot_spot *other = subjects->spots; other < subjects->spots + subjects->count;
	     other++)
		if (other->point->fraction_of_roof < spot->point->fraction_of_roof)
			seconds -= other->seconds * (1 - other->point->fraction_of_roof);
	double share = fmax(seconds, 0) / spot->seconds + crowded_share(spot);
	return fmax(fmin(share, 1 - spot->point->fraction_of_roof), 0);
}

static void find_remedies(struct tip tips[TIP_COUNT], const struct result *result,
			  const struct subjects *subjects)
{
	for (const struct hot_spot *spot = subjects->spots; spot < subjects->spots + subjects->count;
	     spot++) {
		double outside = outside_share(result, subjects, spot);
		// What the kernel explains in full says nothing of the code's own distance from its roof.
		if (outside > 0.5)
			continue;
		for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++) {
			double seconds =
				spot->seconds * remedy_saving(remedy, spot->point, &result->machine, outside);
			if (!(seconds > 0))
				continue;
			struct tip *tip = &tips[remedy * MOST_WORDINGS + remedy_wording(remedy, spot->point)];
			if (!tip->text)
				remedy_describe(&tip->text, remedy, spot->point, &result->machine, outside);
			tip->seconds += seconds;
			add_place(tip, spot);
		}
	}
}

static double gain_from_threads(const struct point *point, const struct roofs *roofs)
{
	int used = point->roof_threads, most = roofs_most_threads(roofs);
	if (used < 1 || used >= most || (point->bound != BOUND_MEMORY && point->bound != BOUND_COMPUTE))
		return 1;
	if (point_is_well_above_roof(point))
		return 1;
	if (resource_is_arithmetic(point->limiter))
		return roofs_peak_gflops(roofs, most, PRECISION_FP64) /
		       roofs_peak_gflops(roofs, used, PRECISION_FP64);
	enum level level = (enum level)point->limiter;
	return roofs_peak_gb_per_s(roofs, most, level) / roofs_peak_gb_per_s(roofs, used, level);
}

static bool is_unbalanced(const struct result *result, const struct balance *balance)
{
	// Threads that ran one after another, or in turns, are not waiting for the busiest.
	bool holds_up_the_rest = balance->most_seconds > 0.7 * result->total.counts.seconds.value &&
				 balance->workers <= roofs_most_threads(&result->machine) &&
				 result->total.threads > least_parallel_threads;
	return balance->imbalance >= least_imbalance && holds_up_the_rest;
}

static void find_unused_cores(struct tip *tip, const struct result *result, const struct subjects *subjects)
{
	const struct roofs *roofs = &result->machine;
	int most = roofs_most_threads(roofs);
	const struct roof_conditions *conditions = roofs_find_conditions(roofs, most);
	struct balance balance = balance_of(result);
	bool all_cores_work = balance.workers >= most && is_unbalanced(result, &balance);
	for (const struct hot_spot *spot = subjects->spots; spot < subjects->spots + subjects->count;
	     spot++) {
		double gain = gain_from_threads(spot->point, roofs);
		// Parallel code that has a thread on each core is unbalanced, which is another tip.
		bool uses_all = all_cores_work && spot->point->threads > least_parallel_threads;
		if (!(gain >= least_thread_gain) || uses_all)
			continue;
		if (!tip->text)
			append(&tip->text, "%d of %d %s used. With all of them busy, the roof is %sx higher.",
			       spot->point->roof_threads, most,
			       conditions && conditions->cores < most ? "hardware threads" : "cores",
			       figure(gain).text);
		tip->seconds += spot->seconds * (1 - outside_share(result, subjects, spot)) * (1 - 1 / gain);
		add_place(tip, spot);
	}
}

static void find_imbalance(struct tip *tip, const struct result *result)
{
	struct balance balance = balance_of(result);
	if (!is_unbalanced(result, &balance))
		return;
	tip->seconds = balance.most_seconds - balance.mean_seconds;
	append(&tip->text,
	       "The busiest thread works %sx as long as the mean. Share the work out more evenly, or run "
	       "more of it in parallel.",
	       figure(balance.imbalance).text);
}

static void find_time_outside(struct tip tips[TIP_COUNT], const struct result *result)
{
	double seconds = result->total.counts.seconds.value;
	tips[TIP_IDLE].seconds = fmax(result_idle_share(result), 0) * seconds;
	append(&tips[TIP_IDLE].text,
	       "No thread is running. Find what it waits for: input, the disk, the network, a "
	       "sleep or a free CPU.");
	tips[TIP_KERNEL].seconds = fmax(result_system_share(result), 0) * seconds;
	if (result->page_faults * seconds_per_page_fault > 0.1 * result->system_seconds)
		append(&tips[TIP_KERNEL].text,
		       "The kernel served %.0f page faults. Reuse memory instead of allocating it anew, use "
		       "huge pages, or run long enough for the first touch not to matter.",
		       result->page_faults);
	else
		append(&tips[TIP_KERNEL].text,
		       "The kernel is serving system calls or clearing fresh memory. Make fewer and larger "
		       "calls ('strace -c' counts them), and reuse memory.");
}

static void find_crowding(struct tip *tip, const struct subjects *subjects)
{
	for (size_t i = 0; i < subjects->count; i++)
		tip->seconds += subjects->spots[i].seconds * crowded_share(&subjects->spots[i]);
	append(&tip->text, "It had to share its CPU with other work. Measure again on a quiet machine.");
}

// Throttled threads look as if they shared a CPU or slept, so a quota takes its time from those two tips.
static void find_quota(struct tip tips[TIP_COUNT], const struct result *result)
{
	const struct note *quota = notes_find(&result->notes, NOTE_CPU_QUOTA);
	if (!quota)
		return;
	double throttled = quota->numbers[1] * result->total.counts.seconds.value;
	double as_crowded = fmin(throttled, tips[TIP_CROWDED].seconds);
	double as_idle = fmin(throttled - as_crowded, tips[TIP_IDLE].seconds);
	tips[TIP_CROWDED].seconds -= as_crowded;
	tips[TIP_IDLE].seconds -= as_idle;
	tips[TIP_QUOTA].seconds = as_crowded + as_idle;
	append(&tips[TIP_QUOTA].text,
	       "It waited for a CPU quota of %s. Measure again with a higher quota, or none.",
	       figure_cpus(quota->numbers[0]).text);
}

static struct tip *best_tip(struct tip tips[TIP_COUNT])
{
	struct tip *best = tips;
	for (struct tip *tip = tips; tip < tips + TIP_COUNT; tip++)
		if (tip->seconds > best->seconds)
			best = tip;
	return best;
}

static void add_best_tips(struct summary *summary, struct tip tips[TIP_COUNT], double seconds)
{
	const char *last_places = NULL;
	for (int rank = 0; rank < MOST_TIPS; rank++) {
		struct tip *tip = best_tip(tips);
		if (!(tip->seconds >= least_share * seconds))
			return;
		if (tip->place_count > MOST_PLACES)
			append(&tip->places, " and %d more", tip->place_count - MOST_PLACES);
		bool names_places = tip->places && !(last_places && strcmp(tip->places, last_places) == 0);
		const char *where = names_places ? " in " : tip->places ? " there" : "";
		summary_add_row(summary, "Try next", "%s Could save up to %s (%s)%s%s.", tip->text,
				figure_seconds(tip->seconds).text,
				figure_percent(tip->seconds / seconds).text, where,
				names_places ? tip->places : "");
		last_places = tip->places;
		tip->seconds = 0;
	}
}

void add_advice(struct summary *summary, const struct result *result)
{
	double seconds = result->total.counts.seconds.value;
	if (seconds < least_telling_seconds)
		summary_add_row(summary, "Try next", "%s. Give the program more work.",
				result->headline_function || result->headline_region
					? "This part is too short to judge"
					: "The run is too short to show more than start-up");
	if (!(seconds >= least_telling_seconds))
		return;
	struct tip tips[TIP_COUNT] = {0};
	struct subjects subjects = find_subjects(result);
	find_remedies(tips, result, &subjects);
	if (result->rank < 0 && result->job.member_count == 0)
		find_unused_cores(&tips[TIP_THREADS], result, &subjects);
	find_imbalance(&tips[TIP_IMBALANCE], result);
	find_time_outside(tips, result);
	find_crowding(&tips[TIP_CROWDED], &subjects);
	find_quota(tips, result);
	add_best_tips(summary, tips, seconds);
	for (int i = 0; i < TIP_COUNT; i++) {
		free(tips[i].text);
		free(tips[i].places);
	}
	free(subjects.spots);
}
