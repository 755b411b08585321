#include "model/arrays.h"

#include <stdint.h>

// Texts are interned, so their addresses can be compared.
static int compare_texts(const char *a, const char *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

int array_names_compare(struct array_name a, struct array_name b)
{
	return compare_texts(a.name, b.name) ?: compare_texts(a.file, b.file) ?: (a.line > b.line) - (a.line < b.line);
}

bool array_names_equal(struct array_name a, struct array_name b)
{
	return array_names_compare(a, b) == 0;
}

void main_arrays_add_share(struct main_arrays *arrays, struct array_share added)
{
	struct array_share *items = arrays->items;
	int place = 0;
	while (place < MAIN_ARRAYS - 1 && items[place].array.name &&
	       !array_names_equal(items[place].array, added.array))
		place++;
	if (array_names_equal(items[place].array, added.array))
		added.share += items[place].share;
	if (!added.array.name || !(added.share > items[place].share))
		return;
	for (; place > 0 && items[place - 1].share < added.share; place--)
		items[place] = items[place - 1];
	items[place] = added;
}

void main_arrays_add(struct main_arrays *sum, double sum_bytes, const struct main_arrays *added,
		     double added_bytes)
{
	if (!(added_bytes > 0 && sum_bytes >= 0))
		return;
	double weight = added_bytes / (sum_bytes + added_bytes);
	struct main_arrays before = *sum;
	*sum = (struct main_arrays){0};
	for (const struct array_share *item = before.items; item < before.items + MAIN_ARRAYS; item++)
		main_arrays_add_share(sum, (struct array_share){item->array, item->share * (1 - weight)});
	for (const struct array_share *item = added->items; item < added->items + MAIN_ARRAYS; item++)
		main_arrays_add_share(sum, (struct array_share){item->array, item->share * weight});
}
