#include "replay/levels.h"

#include <math.h>

// Other code may push out even a small array, so no site is ruled out.
static const double least_odds = 0.01;
enum { BISECTIONS = 24 };

// Its chance of missing a cache of this size, were the site alone in it.
static double odds_of_missing(const struct site *site, double cache_bytes)
{
	bool is_scattered = site->scattered_lines > site->new_lines / 2;
	double span = (double)site->span;
	return fmax(is_scattered ? 1 - cache_bytes / span : span > cache_bytes, least_odds);
}

// Returns how many lines reach the level.
static double deal_with_factor(struct replayed_loop *loop, enum level level, double cache_bytes,
			       double factor)
{
	double lines = 0;
	for (size_t i = 0; i < loop->site_count; i++) {
		struct site *site = loop->sites[i];
		if (!site->new_lines)
			continue;
		site->reaches[level] =
			site->reaches[level - 1] * fmin(factor * odds_of_missing(site, cache_bytes), 1);
		lines += site->new_lines * site->reaches[level];
	}
	return lines;
}

static void deal(struct replayed_loop *loop, enum level level, double cache_bytes, double lines)
{
	double low = 0, high = 1 / least_odds;
	for (int i = 0; i < BISECTIONS && lines > 0; i++) {
		double middle = (low + high) / 2;
		*(deal_with_factor(loop, level, cache_bytes, middle) < lines ? &low : &high) = middle;
	}
	deal_with_factor(loop, level, cache_bytes, low);
}

double site_share_served(const struct site *site, enum level level)
{
	return site->reaches[level] - (level < LEVEL_DRAM ? site->reaches[level + 1] : 0);
}

// A line that a nearer level serves several times is used that much more for each time that this one does.
double site_share_used(const struct site *site, enum level level)
{
	return fmin(site->used_bytes / (CACHE_LINE * site->new_lines * site->reaches[level]), 1);
}

// The roofs are the best of tuned kernels on huge pages. One thread of ordinary code gets this much less.
static double plain_slowdown(const struct roofs *roofs)
{
	double at_roof = CACHE_LINE * roofs->core.ghz / roofs_gb_per_s(roofs, 1, LEVEL_DRAM, ACCESS_READ);
	return fmax(roofs->core.stream_gap / at_roof, 1);
}

// The threads share a level's bandwidth.
static double cycles_per_byte(const struct replayed_loop *loop, const struct roofs *roofs, enum level level,
			      int threads)
{
	double cycles =
		roofs->core.ghz * threads / roofs_matching_gb_per_s(roofs, threads, level, &loop->counts);
	if (level == LEVEL_DRAM)
		cycles = fmax(cycles, plain_slowdown(roofs) * roofs->core.ghz /
					      roofs_matching_gb_per_s(roofs, 1, level, &loop->counts));
	return isfinite(cycles) ? cycles : 0;
}

double loop_share_seen(const struct replayed_loop *loop)
{
	const struct counts *counts = &loop->counts;
	double bytes = counts->traffic[LEVEL_L1].read + counts->traffic[LEVEL_L1].written;
	if (loop_counts_bytes(loop))
		return (loop->instructions + loop->accessed_bytes) / fmax(counts->instructions + bytes, 1);
	return loop->instructions / fmax(counts->instructions, 1);
}

// Without the non-temporal stores, which take no line. A machine may have no L3.
static struct traffic cached_traffic(const struct replayed_loop *loop, enum level level)
{
	struct traffic traffic = loop->counts.traffic[level];
	if (isnan(traffic.read))
		traffic = loop->counts.traffic[level + 1];
	traffic.written = fmax(traffic.written - loop->nontemporal_bytes, 0);
	return traffic;
}

void levels_assign(struct replayed_loop *loop, const struct roofs *roofs, struct cache_sizes simulated)
{
	const size_t bytes_above[LEVEL_COUNT] = {0, simulated.l1, simulated.l2,
						 simulated.l3 ? simulated.l3 : simulated.l2};
	int threads = (int)fmin(round(loop->threads), roofs_most_threads(roofs));
	for (size_t i = 0; i < loop->site_count; i++)
		loop->sites[i]->reaches[LEVEL_L1] = 1;
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++) {
		struct traffic traffic = cached_traffic(loop, level);
		double lines = fmax(traffic.read, traffic.written) / CACHE_LINE;
		deal(loop, level, (double)bytes_above[level], lines * loop_share_seen(loop));
		// Each line bears its part of the write-backs.
		double bytes_per_line = lines > 0 ? (traffic.read + traffic.written) / lines : CACHE_LINE;
		loop->line_cycles[level] = bytes_per_line * cycles_per_byte(loop, roofs, level, threads);
	}
	loop->nontemporal_cycles = cycles_per_byte(loop, roofs, LEVEL_DRAM, threads);
	loop->dram_share_alone =
		fmin(cycles_per_byte(loop, roofs, LEVEL_DRAM, 1) / loop->nontemporal_cycles, 1);
}
