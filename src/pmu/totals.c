#include "pmu/totals.h"

#include <math.h>

#include "pmu/precision.h"
#include "pmu/scaling.h"

// A share of the time that counts as all of it: hybrid PMUs miss a little at each migration.
static const double whole_share = 0.99;
// The widths choose the roof if they are known for this share of the flops.
static const double telling_share = 0.9;
// A core cannot see when, or whether, a line that it changed reaches DRAM.
static const double write_estimate_error = 0.25;

struct totals {
	const struct counters *counters;
	bool hybrid;
	double seconds;
	struct measurement *measurement;
};

// One quantity, over all kinds of core.
struct sum {
	struct estimate amount; // NAN if it was not counted
	double share;           // of the program's time in which it was counted
};

static double running_share(const struct counter *counter)
{
	struct reading reading = counter->recent;
	return reading.enabled ? (double)reading.running / (double)reading.enabled : 0;
}

// On a hybrid CPU a counter stays enabled while the program is on the other kind of core, so scaling would
// invent work.
static struct estimate count_of(const struct totals *totals, const struct counter *counter)
{
	return totals->hybrid ? exactly((double)counter->recent.count)
			      : scale_reading(counter->recent, totals->seconds);
}

static struct sum sum_of(const struct totals *totals, enum quantity quantity)
{
	struct sum sum = {0};
	const struct counter *previous = NULL;
	for (size_t i = 0; i < totals->counters->count; i++) {
		const struct counter *counter = &totals->counters->items[i];
		if (counter->event->quantity != quantity)
			continue;
		estimate_add(&sum.amount, counter->weight, count_of(totals, counter));
		if (!previous || previous->set->core != counter->set->core)
			sum.share += running_share(counter);
		else if (!totals->hybrid)
			sum.share = fmin(sum.share, running_share(counter));
		previous = counter;
	}
	sum.amount = sum.share > 0 ? estimate_not_negative(sum.amount) : exactly(NAN);
	if (totals->hybrid && sum.share < whole_share)
		sum.amount.high /= sum.share;
	return sum;
}

static void add_to(double *total, double term)
{
	*total = isnan(*total) ? term : *total + term;
}

// The share of a flop counter that is fp32 under the name of fp64, or NAN if its precision is unknown.
static double hidden_fp32_share(const struct totals *totals, const struct counter *counter)
{
	if (counter->set->role == ROLE_FLOPS_BY_PRECISION)
		return 0;
	return counter->event->precision == PRECISION_COUNT ? NAN
							    : precision_fp32_share(totals->counters, counter);
}

static void split_by_precision(const struct totals *totals, struct counts *total)
{
	struct counts split;
	counts_init(&split);
	for (size_t i = 0; i < totals->counters->count; i++) {
		const struct counter *counter = &totals->counters->items[i];
		if (counter->event->quantity != QUANTITY_FLOPS)
			continue;
		double flops = counter->weight * count_of(totals, counter).value;
		double share = hidden_fp32_share(totals, counter);
		if (isnan(share) && flops > 0)
			return;
		if (isnan(share))
			continue;
		add_to(&split.flops_by_precision[counter->event->precision], (1 - share) * flops);
		add_to(&split.flops_by_precision[PRECISION_FP32], share * flops);
	}
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
		total->flops_by_precision[precision] = split.flops_by_precision[precision];
}

// Returns whether the widths are known.
static bool split_by_width(const struct totals *totals, bool has_precision, struct counts *total)
{
	double by_width[PRECISION_COUNT][WIDTH_COUNT] = {0}, known = 0;
	for (size_t i = 0; i < totals->counters->count; i++) {
		const struct counter *counter = &totals->counters->items[i];
		const struct pmu_event *event = counter->event;
		if (event->quantity != QUANTITY_FLOPS || event->width == WIDTH_COUNT)
			continue;
		double flops = counter->weight * count_of(totals, counter).value;
		double fp32 = has_precision && flops > 0 ? flops * hidden_fp32_share(totals, counter) : 0;
		by_width[event->precision][event->width] += flops - fp32;
		by_width[PRECISION_FP32][width_of_as_many_floats(event->width)] += fp32;
		known += flops;
	}
	if (known < telling_share * total->flops.value)
		return false;
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
		for (enum width width = 0; width < WIDTH_COUNT; width++)
			total->flops_by_width[precision][width] =
				by_width[precision][width] * total->flops.value / known;
	return true;
}

static void split_flops(const struct totals *totals)
{
	struct counts *total = &totals->measurement->total;
	split_by_precision(totals, total);
	if (total->flops.value == 0)
		return;
	bool has_precision = !isnan(total->flops_by_precision[PRECISION_FP64]);
	bool has_width = split_by_width(totals, has_precision, total);
	if (!has_width)
		notes_add_code(&totals->measurement->notes,
			       has_precision ? NOTE_NO_WIDTH : NOTE_NO_PRECISION_OR_WIDTH);
	else if (!has_precision)
		notes_add_code(&totals->measurement->notes, NOTE_NO_PRECISION);
}

static bool is_upper_bound(const struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++)
		if (counters->items[i].set->upper_bound)
			return true;
	return false;
}

static void tally_flops(const struct totals *totals)
{
	struct measurement *measurement = totals->measurement;
	struct sum flops = sum_of(totals, QUANTITY_FLOPS);
	measurement->total.flops = flops.amount;
	if (totals->hybrid && flops.share < whole_share) {
		measurement->incomplete = true;
		notes_add(&measurement->notes,
			  (struct note){.code = NOTE_UNCOUNTED_CORES, .numbers = {1 - flops.share}});
	} else if (isnan(flops.amount.value)) {
		notes_add_code(&measurement->notes, NOTE_FLOPS_UNKNOWN);
	} else if (flops.share < whole_share) {
		notes_add(&measurement->notes,
			  (struct note){.code = NOTE_MULTIPLEXED, .numbers = {flops.share}});
	}
	if (isnan(flops.amount.value))
		return;
	if (is_upper_bound(totals->counters)) {
		measurement->total.flops.low = 0;
		notes_add_code(&measurement->notes, NOTE_FLOPS_UPPER_BOUND);
	}
	split_flops(totals);
}

static void tally_dram(const struct totals *totals)
{
	struct sum read = sum_of(totals, QUANTITY_DRAM_READ), written = sum_of(totals, QUANTITY_DRAM_WRITE);
	struct counts *total = &totals->measurement->total;
	if (isnan(read.amount.value)) {
		total->dram_bytes = sum_of(totals, QUANTITY_DRAM).amount;
		return;
	}
	total->traffic[LEVEL_DRAM] = (struct traffic){read.amount.value, written.amount.value};
	total->dram_bytes = read.amount;
	if (isnan(written.amount.value)) {
		total->dram_bytes.high *= 2;
		notes_add_code(&totals->measurement->notes, NOTE_DRAM_READS_ONLY);
		return;
	}
	written.amount.low *= 1 - write_estimate_error;
	written.amount.high *= 1 + write_estimate_error;
	estimate_add(&total->dram_bytes, 1, written.amount);
	notes_add_code(&totals->measurement->notes, NOTE_DRAM_WRITES_ESTIMATED);
}

static double cache_bytes(const struct totals *totals, enum quantity quantity)
{
	struct sum sum = sum_of(totals, quantity);
	return totals->hybrid && sum.share < whole_share ? NAN : sum.amount.value;
}

void totals_from_counters(const struct counters *counters, bool hybrid, struct measurement *measurement)
{
	struct counts *total = &measurement->total;
	struct totals totals = {counters, hybrid, total->seconds.value, measurement};
	tally_flops(&totals);
	if (measurement->dram_source == DRAM_FROM_CORE_EVENTS)
		tally_dram(&totals);
	total->traffic[LEVEL_L2] = (struct traffic){cache_bytes(&totals, QUANTITY_L2_READ),
						    cache_bytes(&totals, QUANTITY_L2_WRITE)};
	total->traffic[LEVEL_L3] = (struct traffic){cache_bytes(&totals, QUANTITY_L3_READ),
						    cache_bytes(&totals, QUANTITY_L3_WRITE)};
}

double totals_followed_seconds(const struct counters *counters)
{
	double seconds = 0;
	for (size_t i = 0; i < counters->count; i++)
		seconds = fmax(seconds, (double)counters->items[i].recent.enabled * 1e-9);
	return seconds;
}
