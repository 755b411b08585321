#include "model/joint.h"

#include <math.h>

#include "model/timeline.h"

// The self-test accepts counters whose flops are off by this share.
static const double flop_tolerance = 0.05;

bool joint_saw_only_reads(const struct joint *joint)
{
	struct traffic dram = joint->measured.traffic[LEVEL_DRAM];
	return !isnan(dram.read) && isnan(dram.written);
}

// The counters' DRAM bytes, with the simulated writes if they saw only reads.
static struct estimate measured_dram_bytes(const struct joint *joint)
{
	struct estimate bytes = joint->measured.dram_bytes, simulated = joint->simulated.dram_bytes;
	if (!joint_saw_only_reads(joint) || simulated.value == 0)
		return bytes;
	struct estimate written =
		estimate_scaled(simulated, joint->simulated.traffic[LEVEL_DRAM].written / simulated.value);
	return (struct estimate){bytes.value + written.value, bytes.low + written.low,
				 bytes.high + written.high};
}

static bool are_apart(struct estimate a, struct estimate b, double tolerance)
{
	return a.low > (1 + tolerance) * b.high || b.low > (1 + tolerance) * a.high;
}

bool joint_dram_differs(const struct joint *joint)
{
	return are_apart(measured_dram_bytes(joint), joint->simulated.dram_bytes, 0);
}

bool joint_flops_differ(const struct joint *joint)
{
	return are_apart(joint->measured.flops, joint->simulated.flops, flop_tolerance);
}

// The counters' DRAM bytes are preferred to the simulated ones, with one exception: over half of them may not
// be the program's, and their range still overlaps the simulation's.
static bool counters_are_believed(const struct joint *joint)
{
	struct estimate measured = joint->measured.dram_bytes;
	return !isnan(measured.value) && (measured.low > measured.value / 2 || joint_dram_differs(joint));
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
	total->dram_bytes = measured_dram_bytes(joint);
	result->dram_source = joint->dram_source;
	if (joint_saw_only_reads(joint)) {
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
	struct estimate *bytes = &joint->measured.dram_bytes;
	// The translator's own traffic is unknown, but is at most its time multiplied by one thread's
	// bandwidth.
	if (joint->translator_seconds > 0 && !isnan(bytes->value))
		bytes->low = fmax(bytes->low - joint->translator_seconds * core_gb_per_s * 1e9, 0);
	joint->measured = counts_in_whole_bytes(joint->measured);
	if (result->incomplete && counters_saw_untranslated_work(joint))
		believe_all(result);
	else if (counters_are_believed(joint))
		believe_dram(result);
	else
		drop_notes_on_counters(&result->notes);
	result->total.counts = counts_in_whole_bytes(result->total.counts);
	timeline_fit(&result->timeline, &result->total.counts);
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

void joint_add(struct joint *sum, const struct joint *addend)
{
	if (!joint_exists(addend))
		sum->dram_source = DRAM_FROM_NOWHERE;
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
