#include "model/joint.h"

#include <math.h>

#include "model/parts.h"

// The self-test accepts counters whose flops are off by this share.
static const double flop_tolerance = 0.05;

bool joint_saw_only_reads(const struct joint *joint)
{
	struct traffic dram = joint->measured.traffic[LEVEL_DRAM];
	return !isnan(dram.read) && isnan(dram.written);
}

// The share of the simulated DRAM bytes that `bytes` of them are, with its part of their range.
static struct estimate simulated_part(const struct joint *joint, double bytes)
{
	struct estimate all = joint->simulated.dram_bytes;
	return all.value > 0 ? estimate_scaled(all, bytes / all.value) : all;
}

// The simulation's figure for what the counters saw: the reads, or all DRAM bytes.
static struct estimate simulated_alike(const struct joint *joint)
{
	return joint_saw_only_reads(joint) ? simulated_part(joint, joint->simulated.traffic[LEVEL_DRAM].read)
					   : joint->simulated.dram_bytes;
}

// Where the measured reads contradict the simulated cache, its writes are in doubt too. Each line that the
// real cache kept may have saved a write-back, and each that it lost may have cost one, if it left L2 dirty.
static struct estimate simulated_writes(const struct joint *joint)
{
	struct estimate measured = joint->measured.dram_bytes, reads = simulated_alike(joint);
	struct estimate written = simulated_part(joint, joint->simulated.traffic[LEVEL_DRAM].written);
	double kept = fmax(reads.low - measured.high, 0), lost = fmax(measured.low - reads.high, 0);
	written.low = fmax(written.low - kept, 0);
	written.high += fmin(lost, joint->simulated.traffic[LEVEL_L3].written);
	return written;
}

static bool are_apart(struct estimate a, struct estimate b, double tolerance)
{
	return a.low > (1 + tolerance) * b.high || b.low > (1 + tolerance) * a.high;
}

bool joint_dram_differs(const struct joint *joint)
{
	return are_apart(joint->measured.dram_bytes, simulated_alike(joint), 0);
}

bool joint_flops_differ(const struct joint *joint)
{
	return are_apart(joint->measured.flops, joint->simulated.flops, flop_tolerance);
}

// Counters can pass their self-test and later stop, as they may when a guest is moved. The signs are no DRAM
// bytes at all, or a core's counters that lack some of the translator's exact flops. Their bytes may then be
// short by as much, which raises the range as far as the simulation's.
static void allow_for_missed_work(struct joint *joint)
{
	struct estimate *bytes = &joint->measured.dram_bytes;
	double seen = joint->measured.flops.high, exact = joint->simulated.flops.low, factor = 1;
	if (bytes->value == 0)
		factor = INFINITY;
	else if (joint->dram_source == DRAM_FROM_CORE_EVENTS && joint_flops_differ(joint) && seen < exact)
		factor = exact / seen;
	if (factor > 1 && !isnan(bytes->value))
		bytes->high = fmax(bytes->high, fmin(bytes->high * factor, simulated_alike(joint).high));
}

// The traffic of the translator and of other programs is unknown, but is at most their CPU time multiplied by
// one thread's bandwidth.
static void allow_for_foreign_traffic(struct joint *joint, double core_gb_per_s)
{
	struct estimate *bytes = &joint->measured.dram_bytes;
	double seconds = joint->translator_seconds + joint->others_seconds;
	if (seconds > 0 && !isnan(bytes->value))
		bytes->low = fmax(bytes->low - seconds * core_gb_per_s * 1e9, 0);
}

static double width_of(struct estimate estimate)
{
	return estimate.high - estimate.low;
}

// Sets the range of the counters' DRAM bytes, and returns whether they are believed. They are if they
// contradict the simulation. If the two agree, the counters must be at least as precise, which multiplexing
// or a bias in the self-test can prevent, and at least half of their bytes must surely be the program's.
static bool weigh_counters(struct joint *joint, double core_gb_per_s)
{
	allow_for_missed_work(joint);
	bool is_precise = width_of(joint->measured.dram_bytes) <= width_of(simulated_alike(joint));
	allow_for_foreign_traffic(joint, core_gb_per_s);
	joint->measured = counts_in_whole_bytes(joint->measured);
	struct estimate bytes = joint->measured.dram_bytes;
	return joint_dram_differs(joint) || (is_precise && bytes.low > bytes.value / 2);
}

static void take_dram(struct counts *total, const struct counts *source)
{
	total->dram_bytes = source->dram_bytes;
	total->traffic[LEVEL_DRAM] = source->traffic[LEVEL_DRAM];
}

static void believe_dram(struct result *result)
{
	const struct joint *joint = &result->joint;
	struct counts *total = &result->total.counts;
	take_dram(total, &joint->measured);
	result->dram_source = joint->dram_source;
	if (joint_saw_only_reads(joint)) {
		struct estimate read = total->dram_bytes, written = simulated_writes(joint);
		total->dram_bytes = (struct estimate){read.value + written.value, read.low + written.low,
						      read.high + written.high};
		total->traffic[LEVEL_DRAM].written = joint->simulated.traffic[LEVEL_DRAM].written;
		result->dram_source = DRAM_FROM_CORE_EVENTS_AND_SIMULATION;
	}
}

// Counters can miss that code too, as they do a setuid program and x87. Only flops that the translator lacks
// show that they did not, and make up for the causes that their total has none of.
static bool counters_saw_untranslated_work(const struct joint *joint)
{
	return joint_flops_differ(joint) && joint->measured.flops.value > joint->simulated.flops.value &&
	       !isnan(joint->measured.dram_bytes.value);
}

// Code that ran untranslated is missing from the simulated writes, the causes and the timeline too.
static void believe_all(struct result *result)
{
	struct counts *total = &result->total.counts;
	struct estimate seconds = total->seconds;
	*total = result->joint.measured;
	total->seconds = seconds;
	total->working_seconds = result->user_seconds + result->system_seconds;
	if (joint_saw_only_reads(&result->joint)) {
		total->dram_bytes.high *= 2;
		notes_add_code(&result->notes, NOTE_DRAM_READS_ONLY);
	}
	result->flop_source = FLOPS_FROM_PMU;
	result->dram_source = result->joint.dram_source;
	result->incomplete = false;
	parts_release(&result->timeline);
}

static void drop_notes_on_counters(struct notes *notes)
{
	size_t kept = 0;
	for (size_t i = 0; i < notes->count; i++) {
		if (note_is_about_measured_dram(&notes->items[i]))
			note_release(&notes->items[i]);
		else
			notes->items[kept++] = notes->items[i];
	}
	notes->count = kept;
}

void joint_settle(struct result *result, double core_gb_per_s)
{
	struct joint *joint = &result->joint;
	if (!joint_exists(joint))
		return;
	joint->simulated = result->total.counts;
	bool are_believed = weigh_counters(joint, core_gb_per_s);
	if (result->incomplete && counters_saw_untranslated_work(joint))
		believe_all(result);
	else if (are_believed)
		believe_dram(result);
	else
		drop_notes_on_counters(&result->notes);
	result->total.counts = counts_in_whole_bytes(result->total.counts);
}

struct counts joint_total_of_parts(const struct result *result)
{
	struct counts total = result->total.counts;
	if (joint_exists(&result->joint) && result->flop_source == FLOPS_FROM_INSTRUMENT)
		take_dram(&total, &result->joint.simulated);
	return total;
}

void joint_drop(struct result *result)
{
	if (!joint_exists(&result->joint))
		return;
	drop_notes_on_counters(&result->notes);
	result->dram_source = DRAM_FROM_SIMULATION;
	result->joint = (struct joint){0};
}

// A saved result has only the flops and DRAM bytes of the total that believe_all() replaced.
static void reopen_gap(struct result *result)
{
	struct counts *total = &result->total.counts, counted = *total;
	counts_init(total);
	total->seconds = counted.seconds;
	total->working_seconds = counted.working_seconds;
	total->flops = result->joint.simulated.flops;
	result->flop_source = FLOPS_FROM_INSTRUMENT;
	result->incomplete = true;
}

void joint_keep_to_simulation(struct result *result)
{
	if (!joint_exists(&result->joint))
		return;
	if (result->flop_source == FLOPS_FROM_PMU)
		reopen_gap(result);
	take_dram(&result->total.counts, &result->joint.simulated);
	result->dram_source = DRAM_FROM_SIMULATION;
	result->joint = (struct joint){0};
	result_place_total(result);
}

struct joint joint_of_rank(const struct result *rank)
{
	if (joint_exists(&rank->joint))
		return rank->joint;
	struct joint joint = {.simulated = rank->total.counts};
	counts_init(&joint.measured);
	return joint;
}

void joint_add(struct joint *sum, const struct joint *addend)
{
	if (!joint_exists(sum))
		sum->dram_source = addend->dram_source;
	counts_add(&sum->measured, &addend->measured);
	counts_add(&sum->simulated, &addend->simulated);
}

static void figure_fields(struct fields fields, struct counts *counts)
{
	field_estimate(fields, "flops", "flops_range", &counts->flops);
	field_estimate(fields, "dram_bytes", "dram_bytes_range", &counts->dram_bytes);
	field_number(fields, "dram_read_bytes", &counts->traffic[LEVEL_DRAM].read);
	field_number(fields, "dram_write_bytes", &counts->traffic[LEVEL_DRAM].written);
}

void joint_fields(struct fields measured, struct fields simulated, struct joint *joint)
{
	figure_fields(measured, &joint->measured);
	figure_fields(simulated, &joint->simulated);
}
