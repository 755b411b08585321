#include "util/permanent.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

#include "util/util.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *texts;
// Leak checkers find every allocation through this list.
static void **allocations;
static size_t allocation_count;

void *permanent_calloc(size_t count, size_t size)
{
	void *memory = xcalloc(count, size);
	pthread_mutex_lock(&lock);
	allocations = xgrow(allocations, allocation_count, sizeof(*allocations));
	allocations[allocation_count++] = memory;
	pthread_mutex_unlock(&lock);
	return memory;
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(left, right);
}

const char *intern_text(const char *text)
{
	if (!text)
		return NULL;
	pthread_mutex_lock(&lock);
	char **found = tfind(text, &texts, compare_texts);
	char *copy = found ? *found : xstrdup(text);
	if (!found)
		xtsearch(copy, &texts, compare_texts);
	pthread_mutex_unlock(&lock);
	return copy;
}
