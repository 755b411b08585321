#include "gate/metric.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/position.h"
#include "model/rescale.h"
#include "util/jsonio.h"
#include "util/util.h"

// Traffic between the caches is sampled like DRAM's, and has no range of its own.
static const double cache_traffic_doubt = 0.05;

// A file may have no range, or one that an edit has left behind.
static struct estimate sound(struct estimate estimate)
{
	return estimate.low <= estimate.value && estimate.value <= estimate.high ? estimate
										 : exactly(estimate.value);
}

// An estimate's range, as factors of its value.
struct doubt {
	double down, up;
};

static struct doubt doubt_of(struct estimate estimate)
{
	estimate = sound(estimate);
	if (!(estimate.value > 0))
		return (struct doubt){1, 1};
	return (struct doubt){estimate.low / estimate.value, estimate.high / estimate.value};
}

static struct estimate times(struct estimate estimate, struct estimate factor)
{
	struct doubt doubt = doubt_of(factor);
	return (struct estimate){estimate.value, estimate.low * doubt.down, estimate.high * doubt.up};
}

static struct estimate over(struct estimate estimate, struct estimate divisor)
{
	struct doubt doubt = doubt_of(divisor);
	return (struct estimate){estimate.value, estimate.low / doubt.up, estimate.high / doubt.down};
}

static struct estimate read_number(const struct point *point, size_t offset)
{
	return exactly(*(const double *)((const char *)point + offset));
}

static struct estimate read_estimate(const struct point *point, size_t offset)
{
	return *(const struct estimate *)((const char *)point + offset);
}

static struct estimate read_integer(const struct point *point, size_t offset)
{
	int integer = *(const int *)((const char *)point + offset);
	return exactly(integer < 0 ? NAN : (double)integer);
}

static struct estimate read_flops(const struct point *point, size_t offset)
{
	return times(read_number(point, offset), point->counts.flops);
}

static struct estimate read_width(const struct point *point, size_t width)
{
	bool known = point->counts.flops.value == 0 || point_main_width(&point->counts) >= 0;
	return times(exactly(known ? point_flops_of_width(&point->counts, width) : NAN), point->counts.flops);
}

static struct estimate read_time(const struct point *point, size_t offset)
{
	return times(read_number(point, offset), point->counts.seconds);
}

// One direction may hold all of the error.
static struct estimate read_dram_direction(const struct point *point, size_t offset)
{
	struct estimate both = sound(point->counts.dram_bytes);
	double value = read_number(point, offset).value;
	return (struct estimate){value, fmax(value - (both.value - both.low), 0),
				 value + (both.high - both.value)};
}

static struct estimate sampled(double bytes)
{
	return (struct estimate){bytes, bytes * (1 - cache_traffic_doubt), bytes * (1 + cache_traffic_doubt)};
}

static struct estimate read_cache_direction(const struct point *point, size_t offset)
{
	return sampled(read_number(point, offset).value);
}

static struct estimate read_level(const struct point *point, size_t level)
{
	double bytes = point->counts.traffic[level].read + point->counts.traffic[level].written;
	return level == LEVEL_L1 ? exactly(bytes) : sampled(bytes);
}

static struct estimate read_speed(const struct point *point, size_t offset)
{
	return over(read_flops(point, offset), point->counts.seconds);
}

static struct estimate read_intensity(const struct point *point, size_t offset)
{
	struct estimate intensity = over(read_flops(point, offset), point->counts.dram_bytes);
	if (point->intensity_at_least)
		intensity.high = INFINITY;
	return intensity;
}

static struct estimate read_cost(const struct point *point, size_t unused)
{
	(void)unused;
	const struct causes *causes = &point->counts.causes;
	return causes->cost > 0 ? (struct estimate){causes->cost, causes->cost_low, causes->cost_high}
				: exactly(NAN);
}

static struct estimate read_element(const struct point *point, size_t element)
{
	return exactly(counts_int_ops_of_element(&point->counts, element));
}

static struct estimate read_int_speed(const struct point *point, size_t offset)
{
	return over(read_number(point, offset), point->counts.seconds);
}

static struct estimate read_int_intensity(const struct point *point, size_t offset)
{
	struct estimate intensity = over(read_number(point, offset), point->counts.dram_bytes);
	if (position_on(point, ARITHMETIC_INT).at_least)
		intensity.high = INFINITY;
	return intensity;
}

static struct estimate read_fraction(const struct point *point, size_t offset)
{
	struct estimate fraction = over(read_number(point, offset), point->counts.seconds);
	return point->limiter == RESOURCE_DRAM ? times(fraction, point->counts.dram_bytes) : fraction;
}

static struct estimate read_roof(const struct point *point, size_t offset)
{
	struct estimate roof = read_number(point, offset);
	return point->limiter == RESOURCE_DRAM ? over(roof, point->counts.dram_bytes) : roof;
}

#define AT(member) offsetof(struct point, member)
#define ON_TRAFFIC (ON_CODE | ON_CACHES)
#define ON_ALL (ON_CODE | ON_CACHES | ON_MACHINE)
#define NUMBER(name, unit, basis, read, detail)          \
	{                                                \
		name, unit, basis, read, detail, NULL, 0 \
	}

// clang-format off
static const struct metric metrics[] = {
	{"bound",      UNIT_VERDICT, ON_ALL, read_integer, AT(bound),      point_bound_names,    BOUND_COUNT},
	{"ridge_side", UNIT_VERDICT, ON_ALL, read_integer, AT(ridge_side), point_bound_names,    BOUND_NEITHER},
	{"limiter",    UNIT_VERDICT, ON_ALL, read_integer, AT(limiter),    point_resource_names, RESOURCE_COUNT},

	NUMBER("flops",                   UNIT_FLOPS, ON_CODE, read_estimate, AT(counts.flops)),
	NUMBER("flops_by_precision.fp64", UNIT_FLOPS, ON_CODE, read_flops, AT(counts.flops_by_precision[PRECISION_FP64])),
	NUMBER("flops_by_precision.fp32", UNIT_FLOPS, ON_CODE, read_flops, AT(counts.flops_by_precision[PRECISION_FP32])),
	NUMBER("flops_by_precision.fp16", UNIT_FLOPS, ON_CODE, read_flops, AT(counts.flops_by_precision[PRECISION_FP16])),
	NUMBER("flops_by_precision.bf16", UNIT_FLOPS, ON_CODE, read_flops, AT(counts.flops_by_precision[PRECISION_BF16])),
	NUMBER("flops_by_precision.fp80", UNIT_FLOPS, ON_CODE, read_flops, AT(counts.flops_by_precision[PRECISION_FP80])),
	NUMBER("flops_by_width.scalar",   UNIT_FLOPS, ON_CODE, read_width, WIDTH_SCALAR),
	NUMBER("flops_by_width.128",      UNIT_FLOPS, ON_CODE, read_width, WIDTH_128),
	NUMBER("flops_by_width.256",      UNIT_FLOPS, ON_CODE, read_width, WIDTH_256),
	NUMBER("flops_by_width.512",      UNIT_FLOPS, ON_CODE, read_width, WIDTH_512),
	NUMBER("flops_by_width.tile",     UNIT_FLOPS, ON_CODE, read_width, WIDTH_TILE),

	NUMBER("cost",          UNIT_SECONDS,      ON_TRAFFIC | ON_COST, read_cost, 0),
	NUMBER("instructions",  UNIT_INSTRUCTIONS, ON_CODE, read_number,  AT(counts.instructions)),
	NUMBER("int_ops",       UNIT_OPS,          ON_CODE, read_number,  AT(counts.int_ops)),
	NUMBER("int_ops.int8",  UNIT_OPS,          ON_CODE, read_element, ELEMENT_INT8),
	NUMBER("int_ops.int16", UNIT_OPS,          ON_CODE, read_element, ELEMENT_INT16),
	NUMBER("int_ops.int32", UNIT_OPS,          ON_CODE, read_element, ELEMENT_INT32),
	NUMBER("int_ops.int64", UNIT_OPS,          ON_CODE, read_element, ELEMENT_INT64),
	NUMBER("int_intensity", UNIT_NONE, ON_TRAFFIC,           read_int_intensity, AT(int_intensity)),
	NUMBER("int_gops",      UNIT_NONE, ON_CODE | ON_MACHINE, read_int_speed,     AT(int_gops)),

	NUMBER("dram_bytes",        UNIT_BYTES, ON_TRAFFIC, read_estimate,        AT(counts.dram_bytes)),
	NUMBER("dram_read_bytes",   UNIT_BYTES, ON_TRAFFIC, read_dram_direction,  AT(counts.traffic[LEVEL_DRAM].read)),
	NUMBER("dram_write_bytes",  UNIT_BYTES, ON_TRAFFIC, read_dram_direction,  AT(counts.traffic[LEVEL_DRAM].written)),
	NUMBER("l3_bytes",          UNIT_BYTES, ON_TRAFFIC, read_level,           LEVEL_L3),
	NUMBER("l3_read_bytes",     UNIT_BYTES, ON_TRAFFIC, read_cache_direction, AT(counts.traffic[LEVEL_L3].read)),
	NUMBER("l3_write_bytes",    UNIT_BYTES, ON_TRAFFIC, read_cache_direction, AT(counts.traffic[LEVEL_L3].written)),
	NUMBER("l2_bytes",          UNIT_BYTES, ON_TRAFFIC, read_level,           LEVEL_L2),
	NUMBER("l2_read_bytes",     UNIT_BYTES, ON_TRAFFIC, read_cache_direction, AT(counts.traffic[LEVEL_L2].read)),
	NUMBER("l2_write_bytes",    UNIT_BYTES, ON_TRAFFIC, read_cache_direction, AT(counts.traffic[LEVEL_L2].written)),
	NUMBER("core_bytes",        UNIT_BYTES, ON_CODE,    read_level,           LEVEL_L1),
	NUMBER("core_read_bytes",   UNIT_BYTES, ON_CODE,    read_number,          AT(counts.traffic[LEVEL_L1].read)),
	NUMBER("core_write_bytes",  UNIT_BYTES, ON_CODE,    read_number,          AT(counts.traffic[LEVEL_L1].written)),
	NUMBER("nontemporal_bytes", UNIT_BYTES, ON_CODE,    read_number,          AT(counts.nontemporal_bytes)),

	NUMBER("intensity",        UNIT_NONE,    ON_TRAFFIC, read_intensity, AT(intensity)),
	NUMBER("core_intensity",   UNIT_NONE,    ON_CODE,    read_flops,     AT(core_intensity)),
	NUMBER("seconds",          UNIT_SECONDS, ON_MACHINE, read_estimate,  AT(counts.seconds)),
	NUMBER("working_seconds",  UNIT_SECONDS, ON_MACHINE, read_time,      AT(counts.working_seconds)),
	NUMBER("threads",          UNIT_NONE,    ON_MACHINE, read_number,    AT(threads)),
	NUMBER("roof_threads",     UNIT_NONE,    ON_MACHINE, read_integer,   AT(roof_threads)),
	NUMBER("peak_gflops",      UNIT_NONE,    ON_MACHINE, read_number,    AT(peak_gflops)),
	NUMBER("ridge_intensity",  UNIT_NONE,    ON_MACHINE, read_number,    AT(ridge_intensity)),
	NUMBER("gflops",           UNIT_NONE,    ON_CODE | ON_MACHINE, read_speed, AT(gflops)),
	NUMBER("roof_gflops",      UNIT_NONE,    ON_ALL,     read_roof,      AT(roof_gflops)),
	NUMBER("fraction_of_roof", UNIT_SHARE,   ON_ALL,     read_fraction,  AT(fraction_of_roof)),
};
// clang-format on

const struct metric *metric_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(metrics); i++)
		if (strcasecmp(name, metrics[i].name) == 0)
			return &metrics[i];
	return NULL;
}

// How many letters one word has that the other lacks, so that swapped letters cost nothing.
static int letter_distance(const char *a, const char *b)
{
	int surplus[1 << 8] = {0}, distance = 0;
	for (; *a; a++)
		surplus[tolower((unsigned char)*a)]++;
	for (; *b; b++)
		surplus[(unsigned char)*b]--;
	for (size_t letter = 0; letter < ARRAY_LENGTH(surplus); letter++)
		distance += abs(surplus[letter]);
	return distance;
}

const struct metric *metric_nearest(const char *name)
{
	const struct metric *nearest = NULL;
	int least = 3;
	for (size_t i = 0; i < ARRAY_LENGTH(metrics); i++) {
		int distance = letter_distance(name, metrics[i].name);
		if (distance < least) {
			least = distance;
			nearest = &metrics[i];
		}
	}
	return nearest;
}

struct estimate metric_read(const struct metric *metric, const struct point *point)
{
	return sound(metric->read(point, metric->detail));
}

bool metric_values_agree(const struct metric *metric, double a, double b)
{
	// 8.2 GB is not quite a whole number as a double, and a baseline keeps seven digits of what is no
	// count.
	return fabs(a - b) <= (unit_is_count(metric->unit) ? 1e-15 : 1e-6) * a;
}

static unsigned verdict_bit(const struct metric *metric, const struct point *point)
{
	double verdict = metric_read(metric, point).value;
	return isnan(verdict) ? 0 : 1u << (int)verdict;
}

// The verdict had the point moved these DRAM bytes in these seconds.
static unsigned verdict_at(const struct metric *metric, const struct point *point, const struct roofs *roofs,
			   double bytes, double seconds)
{
	struct counts counts = point->counts;
	counts.dram_bytes.value = fmax(bytes, 1); // 0 would stand for "none seen"
	counts_rescale(&counts, RESCALE_TIME,
		       (struct estimate){seconds, counts.seconds.low, counts.seconds.high});
	struct point moved = point_place(&counts, false, roofs);
	return verdict_bit(metric, &moved);
}

unsigned metric_possible_verdicts(const struct metric *metric, const struct point *point,
				  const struct roofs *roofs)
{
	bool is_bound = metric->detail == AT(bound);
	unsigned measured = verdict_bit(metric, point);
	if (is_bound && !point->borderline)
		return measured;
	// The model's doubt is only over which of two savings is the larger.
	if (is_bound && point_is_judged_by_model(point))
		return 1u << BOUND_MEMORY | 1u << BOUND_COMPUTE;
	struct estimate bytes = sound(point->counts.dram_bytes), seconds = sound(point->counts.seconds);
	unsigned possible = measured | verdict_at(metric, point, roofs, bytes.low, seconds.high) |
			    verdict_at(metric, point, roofs, bytes.high, seconds.low);
	// The doubt has another cause, such as a cache that was not counted.
	return is_bound && possible == measured ? (1u << BOUND_COUNT) - 1 : possible;
}

static struct figure figure_of_text(const char *text)
{
	struct figure result;
	snprintf(result.text, sizeof(result.text), "%s", text);
	return result;
}

struct figure metric_figure(const struct metric *metric, double value)
{
	if (!isfinite(value))
		return figure_of_text(isnan(value) ? "unknown" : "infinity");
	switch (metric->unit) {
	case UNIT_SHARE:
		return figure_percent(value);
	case UNIT_SECONDS:
		return figure_seconds(value);
	case UNIT_FLOPS:
		return figure_with_unit(value, "Flop");
	case UNIT_OPS:
		return figure_with_unit(value, "Op");
	case UNIT_INSTRUCTIONS:
		return figure_with_unit(value, "Instr");
	case UNIT_BYTES:
		return figure_with_unit(value, "B");
	case UNIT_VERDICT:
		return figure_of_text(metric->verdicts[(int)value]);
	default:
		return figure(value);
	}
}

struct figure metric_change(const struct metric *metric, double old, double new)
{
	if (metric_values_agree(metric, old, new))
		return figure_of_text("same");
	if (old == 0)
		return figure_of_text("from 0");
	struct figure change;
	double percent = 100 * (new / old - 1);
	if (percent >= 99.95)
		snprintf(change.text, sizeof(change.text), "%.20sx", figure(new / old).text);
	else if (fabs(percent) < 0.05)
		change = figure_of_text("within 0.1%");
	else
		snprintf(change.text, sizeof(change.text), "%+.1f%%", percent);
	return change;
}

json_t *metric_to_json(const struct metric *metric, double value)
{
	bool is_name = metric->unit == UNIT_VERDICT && !isnan(value);
	return is_name ? json_string(metric->verdicts[(int)value]) : jsonio_number(value);
}

json_t *metric_range_to_json(const struct metric *metric, struct estimate estimate)
{
	if (metric->unit == UNIT_VERDICT || isnan(estimate.value))
		return json_null();
	return json_pack("[oo]", jsonio_number(estimate.low), jsonio_number(estimate.high));
}

void metric_put_csv(FILE *out, const struct metric *metric, double value)
{
	if (isnan(value))
		fputc(',', out);
	else if (metric->unit == UNIT_VERDICT)
		fprintf(out, ",%s", metric_figure(metric, value).text);
	else
		fprintf(out, ",%.15g", value);
}
