#include "report/tips.h"

#include <stdlib.h>

#include "util/util.h"
#include "words/append.h"
#include "words/figure.h"

void tips_add(struct tips *tips, const struct result *result, struct tip tip)
{
	if (!(tip.seconds >= LEAST_TIP_SHARE * result->total.counts.seconds.value)) {
		free(tip.text);
		return;
	}
	tips->items = xgrow(tips->items, tips->count, sizeof(*tips->items));
	size_t place = tips->count++;
	for (; place > 0 && tips->items[place - 1].seconds < tip.seconds; place--)
		tips->items[place] = tips->items[place - 1];
	tips->items[place] = tip;
}

void tips_release(struct tips *tips)
{
	for (size_t i = 0; i < tips->count; i++)
		free(tips->items[i].text);
	free(tips->items);
	*tips = (struct tips){0};
}

void append_saving(char **text, const struct result *result, double seconds)
{
	// The tables give shares of the run, so any other whole is named.
	const char *whole = result->headline_region ? " of the region" : "";
	if (result->headline_function)
		whole = " of the function";
	append(text, "%s (%s%s)", figure_seconds(seconds).text,
	       figure_percent(seconds / result->total.counts.seconds.value).text, whole);
}
