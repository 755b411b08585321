#include "job/roll.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// A message names this many files or spans of ranks, and counts the rest.
enum { MOST_NAMED = 8 };

struct roll_entry {
	const char *path;
	char *job; // equal for the ranks of one job; empty for a file that is no rank
	int rank, size;
};

struct listing {
	FILE *stream;
	char *text;
	size_t length, count;
};

bool is_rank_of_job(const struct result *result)
{
	return result->command && result->rank >= 0 && result->job.size != 1;
}

static char *job_key(const struct result *result)
{
	if (!is_rank_of_job(result))
		return xstrdup("");
	// The ranks of one launch may run different programs, so the program counts only without an ID.
	const char *name = result->job.id ?: result->command[0];
	return xasprintf("%d %s", result->job.size > 0 ? result->job.size : 0, name ?: "");
}

void roll_add(struct roll *roll, const char *path, const struct result *result)
{
	if (roll->count == roll->capacity) {
		roll->capacity = 2 * roll->capacity + 2;
		roll->entries = xreallocarray(roll->entries, roll->capacity, sizeof(*roll->entries));
	}
	roll->entries[roll->count++] =
		(struct roll_entry){path, job_key(result), result->rank, result->job.size};
}

__attribute__((format(printf, 2, 3))) static void list(struct listing *listing, const char *format, ...)
{
	if (!listing->stream)
		listing->stream = xopen_memstream(&listing->text, &listing->length);
	if (++listing->count > MOST_NAMED)
		return;
	if (listing->count > 1)
		fputs(", ", listing->stream);
	va_list arguments;
	va_start(arguments, format);
	vfprintf(listing->stream, format, arguments);
	va_end(arguments);
}

// NULL if nothing was listed. The caller frees the text.
static char *finish(struct listing *listing)
{
	if (listing->count > MOST_NAMED)
		fprintf(listing->stream, " and %zu more", listing->count - MOST_NAMED);
	if (listing->stream)
		fclose(listing->stream);
	return listing->text;
}

static int by_job_and_rank(const void *left, const void *right)
{
	const struct roll_entry *a = left, *b = right;
	int order = strcmp(a->job, b->job);
	if (order == 0)
		order = (a->rank > b->rank) - (a->rank < b->rank);
	return order ? order : strcmp(a->path, b->path);
}

// The first entry of the job with the most files.
static const struct roll_entry *main_job(const struct roll *roll)
{
	const struct roll_entry *best = roll->entries, *first = best;
	ptrdiff_t most = -1;
	for (const struct roll_entry *entry = first; entry < roll->entries + roll->count; entry++) {
		if (strcmp(entry->job, first->job) != 0)
			first = entry;
		if (*entry->job && entry - first > most) {
			most = entry - first;
			best = first;
		}
	}
	return best;
}

static char *name_foreign_files(const struct roll *roll)
{
	const struct roll_entry *own = main_job(roll);
	struct listing foreign = {0};
	for (const struct roll_entry *entry = roll->entries; entry < roll->entries + roll->count; entry++)
		if (strcmp(entry->job, own->job) != 0 || (entry->size > 0 && entry->rank >= entry->size))
			list(&foreign, "'%s'", entry->path);
	char *names = finish(&foreign);
	char *message =
		names ? xasprintf("%s %s of the same job as '%s'; name the files of one job, and to "
				  "compare jobs merge each with 'rlprof report --json' first",
				  names, foreign.count == 1 ? "is not a rank" : "are not ranks", own->path)
		      : NULL;
	free(names);
	return message;
}

static char *name_repeated_ranks(const struct roll *roll)
{
	struct listing repeated = {0};
	for (const struct roll_entry *entry = roll->entries + 1; entry < roll->entries + roll->count; entry++)
		if (entry->rank == entry[-1].rank)
			list(&repeated, "rank %d is in '%s' and '%s'", entry->rank, entry[-1].path,
			     entry->path);
	char *names = finish(&repeated);
	char *message =
		names ? xasprintf("ranks are repeated: %s; name one file for each rank", names) : NULL;
	free(names);
	return message;
}

char *roll_problem(struct roll *roll)
{
	qsort(roll->entries, roll->count, sizeof(*roll->entries), by_job_and_rank);
	return name_foreign_files(roll) ?: name_repeated_ranks(roll);
}

static void name_gap(struct note *note, long first, long last)
{
	if (first == last)
		note_add_text(note, "%ld", first);
	else
		note_add_text(note, "%ld-%ld", first, last);
}

bool roll_note_missing(const struct roll *roll, struct notes *notes)
{
	const struct roll_entry *last = &roll->entries[roll->count - 1];
	long size = last->size > 0 ? last->size : last->rank + 1L, expected = 0, gaps = 0;
	if (size <= (long)roll->count)
		return false;
	struct note *note =
		notes_add_code(notes, last->size > 0 ? NOTE_RANKS_MISSING : NOTE_RANKS_MISSING_OF_UNKNOWN);
	for (size_t i = 0; i <= roll->count; i++) {
		long found = i < roll->count ? roll->entries[i].rank : size;
		if (found > expected && ++gaps <= MOST_NAMED)
			name_gap(note, expected, found - 1);
		expected = found + 1;
	}
	note->numbers[0] = (double)gaps;
	note->numbers[1] = (double)roll->count;
	note->numbers[2] = (double)size;
	return true;
}

void roll_release(struct roll *roll)
{
	for (size_t i = 0; i < roll->count; i++)
		free(roll->entries[i].job);
	free(roll->entries);
	*roll = (struct roll){0};
}
