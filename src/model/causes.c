#include "model/causes.h"

#include <math.h>

#include "model/counts.h"
#include "util/lasting.h"

// An unknown time has no weight.
static double mean_of(double a, double a_weight, double b, double b_weight)
{
	a_weight = fmax(a_weight, 0);
	b_weight = fmax(b_weight, 0);
	return a_weight + b_weight > 0 ? (a * a_weight + b * b_weight) / (a_weight + b_weight) : 0;
}

static double time_behind(const struct counts *counts, enum cause cause)
{
	return fmax(cause == CAUSE_WAITING ? counts->seconds.value : counts->working_seconds, 0);
}

void causes_add(struct counts *sum, const struct counts *addend)
{
	struct causes *a = &sum->causes;
	const struct causes *b = &addend->causes;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		double a_time = time_behind(sum, cause), b_time = time_behind(addend, cause);
		if (b->evidence[cause] &&
		    (!a->evidence[cause] || b->saved[cause] * b_time > a->saved[cause] * a_time))
			a->evidence[cause] = b->evidence[cause];
		a->saved[cause] = mean_of(a->saved[cause], a_time, b->saved[cause], b_time);
	}
	double a_time = sum->working_seconds, b_time = addend->working_seconds;
	a->perfect_memory = mean_of(a->perfect_memory, a_time, b->perfect_memory, b_time);
	a->perfect_core = mean_of(a->perfect_core, a_time, b->perfect_core, b_time);
	if (b->disassembly && (!a->disassembly || b->modelled_work > a->modelled_work))
		a->disassembly = b->disassembly;
	a->modelled_work += b->modelled_work;
	a->replayed_work += b->replayed_work;
}

// Threads that work at once share the wall time in the model as they did in the run.
double causes_modelled_seconds(const struct counts *counts)
{
	const struct causes *causes = &counts->causes;
	if (!(causes->replayed_work > causes->modelled_work / 2 && counts->working_seconds > 0))
		return NAN;
	double waiting = causes->saved[CAUSE_WAITING];
	return counts->seconds.value *
	       (waiting + (1 - waiting) * causes->modelled_work / counts->working_seconds);
}

double causes_seconds_saved(const struct counts *counts, enum cause cause)
{
	const double *saved = counts->causes.saved;
	return counts->seconds.value * saved[cause] * (cause == CAUSE_WAITING ? 1 : 1 - saved[CAUSE_WAITING]);
}

struct evidence *evidence_new(void)
{
	struct evidence *evidence = lasting_allocate(1, sizeof(*evidence));
	*evidence = (struct evidence){.line = -1, .kind = WORK_UNKNOWN, .level = -1};
	for (enum fact fact = 0; fact < FACT_KIND_COUNT; fact++)
		evidence->facts[fact] = NAN;
	for (int i = 0; i < COMMONEST_KINDS; i++)
		evidence->commonest[i].kind = WORK_UNKNOWN;
	return evidence;
}
