#include "pmu/trial.h"

#include <math.h>

#include "util/jsonio.h"

void trials_add(struct trials *trials, const char *name, double expected, double counted, double low,
		double high)
{
	if (trials->count == MOST_TRIALS)
		return;
	struct trial *trial = &trials->items[trials->count++];
	*trial = (struct trial){.expected = expected, .counted = counted, .low = low, .high = high};
	snprintf(trial->name, sizeof(trial->name), "%s", name);
}

static double ratio_of(const struct trial *trial)
{
	return trial->counted / trial->expected;
}

static const struct trial *first_failure(const struct trials *trials)
{
	for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
		if (!(ratio_of(trial) >= trial->low && ratio_of(trial) <= trial->high))
			return trial;
	return NULL;
}

int trials_judge(const struct trials *trials, const char *fix, struct failure *failure)
{
	if (!trials->count)
		return failure_set(failure, FAILURE_SELF_TEST, NULL, "no self-test can run here");
	const struct trial *trial = first_failure(trials);
	if (!trial)
		return 0;
	if (isnan(trial->counted))
		return failure_never_ran(failure);
	return failure_set(failure, FAILURE_SELF_TEST, fix ? fix : FIX_BY_REPORTING,
			   "the self-test counted %.2f times %s%s", ratio_of(trial), trial->name,
			   trial->low > 0 ? "" : ", where it should see none");
}

bool trials_may_be_disturbed(const struct trials *trials)
{
	const struct trial *trial = first_failure(trials);
	return trial && (isnan(trial->counted) || ratio_of(trial) > trial->high);
}

struct estimate trials_widen(const struct trials *trials, struct estimate estimate)
{
	double least = 1, most = 1;
	for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
		if (trial->low > 0) {
			least = fmin(least, ratio_of(trial));
			most = fmax(most, ratio_of(trial));
		}
	}
	return (struct estimate){estimate.value, estimate.low / most, estimate.high / least};
}

json_t *trials_to_json(const struct trials *trials)
{
	json_t *list = json_array();
	for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
		json_array_append_new(list, json_pack("{s:s s:o s:o s:[f f]}", "name", trial->name,
						      "expected", jsonio_number(trial->expected), "counted",
						      jsonio_number(trial->counted), "passing_ratio",
						      trial->low, trial->high));
	return list;
}

bool trials_from_json(const json_t *json, struct trials *trials)
{
	trials->count = 0;
	for (size_t i = 0; i < json_array_size(json); i++) {
		const char *name;
		json_t *counted;
		double expected, low, high;
		if (json_unpack(json_array_get(json, i), "{s:s s:F s:o s:[F F]}", "name", &name, "expected",
				&expected, "counted", &counted, "passing_ratio", &low, &high) < 0)
			return false;
		trials_add(trials, name, expected, jsonio_number_value(counted), low, high);
	}
	return trials->count > 0;
}
