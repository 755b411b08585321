#include "machine/throttling.h"

#include <math.h>

#include "util/util.h"

// A program within its quota is still throttled for a moment now and then.
static const double least_notable_share = 0.01;

struct throttling throttling_start(const char *root)
{
	return (struct throttling){root, monotonic_seconds(), host_cpu_quotas(root)};
}

void throttling_note(const struct throttling *start, struct notes *notes)
{
	struct throttling end = throttling_start(start->root);
	// The quotas cannot be paired if one was set or lifted meanwhile.
	if (end.quotas.count != start->quotas.count)
		return;
	double cpus = NAN, longest = 0;
	for (int i = 0; i < end.quotas.count; i++) {
		double seconds =
			end.quotas.items[i].throttled_seconds - start->quotas.items[i].throttled_seconds;
		if (seconds > longest) {
			longest = seconds;
			cpus = end.quotas.items[i].cpus;
		}
	}
	// Linux adds up the time over all CPUs, so it can pass the wall time.
	double share = longest / (end.started - start->started);
	if (share >= least_notable_share)
		notes_add(notes, (struct note){.code = NOTE_CPU_QUOTA, .numbers = {cpus, fmin(share, 1)}});
}
