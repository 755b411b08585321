#include "records/from_samples.h"

#include <math.h>

#include "records/tuning.h"

// A part is of one kind of arithmetic if all other kinds in the whole run are under this share of its flops.
static const double negligible_share = 0.01;

// The range of a share p that weighted samples give has the variance (1 - p)^2 S + p^2 S', where S and S' are
// the sums of squares inside and outside the part. A part may be as large as a few samples and have none, so
// the range is Wilson's: it reaches further towards a half.
static struct estimate share_of(double amount, double squares, const struct sampled_quantity *all)
{
	if (all->amount <= 0)
		return exactly(NAN);
	double share = fmin(fmax(amount / all->amount, 0), 1), rest = 1 - share;
	double variance = (rest * rest * squares + share * share * fmax(all->squares - squares, 0)) /
			  (all->amount * all->amount);
	double few = STANDARD_ERRORS * STANDARD_ERRORS * all->squares / (all->amount * all->amount);
	double doubt = sqrt(STANDARD_ERRORS * STANDARD_ERRORS * variance + few * few / 4);
	double low = (share + few / 2 - doubt) / (1 + few), high = (share + few / 2 + doubt) / (1 + few);
	double placed = 1 - all->unplaced_share;
	return (struct estimate){share, fmin(fmax(low, 0) * placed, share),
				 fmax(fmin(high, 1) * placed + all->unplaced_share, share)};
}

static struct estimate part_of(struct estimate whole, struct estimate share)
{
	return (struct estimate){round(whole.value * share.value), floor(whole.low * share.low),
				 ceil(whole.high * share.high)};
}

static void take_only_kind(double *part, const double *whole, int count, double flops, double all_flops)
{
	for (int only = 0; only < count; only++)
		if (all_flops - whole[only] < negligible_share * flops)
			for (int kind = 0; kind < count; kind++)
				part[kind] = kind == only ? flops : 0;
}

static void count_flops(struct counts *counts, const struct group *group, const struct sampled_run *run)
{
	const struct counts *total = run->total;
	counts->flops = total->flops.high == 0
				? exactly(0)
				: part_of(total->flops, share_of(work_flops(&group->work),
								 group->samples.squares[SAMPLED_FLOPS],
								 &run->of[SAMPLED_FLOPS]));
	take_only_kind(counts->flops_by_precision, total->flops_by_precision, PRECISION_COUNT,
		       counts->flops.value, total->flops.value);
	take_only_kind((double *)&counts->flops_by_width, (const double *)&total->flops_by_width,
		       PRECISION_COUNT * WIDTH_COUNT, counts->flops.value, total->flops.value);
}

static void count_dram(struct counts *counts, const struct group *group, const struct sampled_run *run)
{
	const double *bytes = group->bytes[LEVEL_DRAM];
	counts->dram_bytes =
		part_of(run->total->dram_bytes,
			share_of(bytes[DIRECTION_READ] + bytes[DIRECTION_WRITTEN],
				 group->samples.squares[SAMPLED_DRAM_BYTES], &run->of[SAMPLED_DRAM_BYTES]));
	if (isnan(counts->dram_bytes.value))
		return;
	struct traffic whole = run->total->traffic[LEVEL_DRAM];
	counts->traffic[LEVEL_DRAM] = (struct traffic){isnan(whole.read) ? NAN : bytes[DIRECTION_READ],
						       isnan(whole.written) ? NAN : bytes[DIRECTION_WRITTEN]};
}

// The range is of a share of all the time in user code, of which the samples may have missed some.
static void count_time(struct counts *counts, const struct group *group, const struct sampled_run *run)
{
	const struct sampled_quantity *all = &run->of[SAMPLED_SECONDS];
	double seconds = group->native.thread_seconds, wall = group->native.wall_seconds;
	double squares = group->samples.squares[SAMPLED_SECONDS];
	// The row of NO_FUNCTION also has the time in the kernel, which is clocked and not sampled.
	double sampled = squares * all->amount / all->squares;
	struct estimate share = share_of(sampled, squares, all);
	double user = all->amount / (1 - all->unplaced_share), wall_share = seconds > 0 ? wall / seconds : 1;
	counts->working_seconds = seconds;
	counts->seconds =
		(struct estimate){wall, fmax(wall - fmax(sampled - share.low * user, 0) * wall_share, 0),
				  wall + fmax(share.high * user - sampled, 0) * wall_share};
}

struct counts estimate_from_samples(const struct group *group, const struct sampled_run *run)
{
	struct counts counts;
	counts_init(&counts);
	count_time(&counts, group, run);
	count_flops(&counts, group, run);
	count_dram(&counts, group, run);
	return counts;
}

static void widen(struct estimate *estimate, double cut_amount, struct estimate whole)
{
	if (!isnan(estimate->value))
		estimate->high = fmax(fmin(estimate->high + cut_amount, whole.high), estimate->high);
}

void widen_for_cut_stacks(struct counts *counts, const struct sampled_run *run)
{
	widen(&counts->seconds, run->of[SAMPLED_SECONDS].cut_amount, run->total->seconds);
	widen(&counts->flops, round(run->of[SAMPLED_FLOPS].cut_amount), run->total->flops);
	widen(&counts->dram_bytes, run->of[SAMPLED_DRAM_BYTES].cut_amount, run->total->dram_bytes);
}
