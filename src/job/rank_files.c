#include "job/rank_files.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// A message names this many files or spans of ranks, and counts the rest.
enum { MOST_NAMED = 8 };

struct rank_file {
	const char *path;
	char *job; // equal for the ranks of one job; empty for a file that is no rank
	int rank, size;
};

struct name_list {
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

void rank_files_add(struct rank_files *files, const char *path, const struct result *result)
{
	if (files->count == files->capacity) {
		files->capacity = 2 * files->capacity + 2;
		files->entries = xreallocarray(files->entries, files->capacity, sizeof(*files->entries));
	}
	files->entries[files->count++] =
		(struct rank_file){path, job_key(result), result->rank, result->job.size};
}

__attribute__((format(printf, 2, 3))) static void list(struct name_list *listing, const char *format, ...)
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
static char *finish(struct name_list *listing)
{
	if (listing->count > MOST_NAMED)
		fprintf(listing->stream, " and %zu more", listing->count - MOST_NAMED);
	if (listing->stream)
		fclose(listing->stream);
	return listing->text;
}

static int by_job_and_rank(const void *left, const void *right)
{
	const struct rank_file *a = left, *b = right;
	int order = strcmp(a->job, b->job);
	if (order == 0)
		order = (a->rank > b->rank) - (a->rank < b->rank);
	return order ? order : strcmp(a->path, b->path);
}

// The first entry of the job with the most files.
static const struct rank_file *main_job(const struct rank_files *files)
{
	const struct rank_file *best = files->entries, *first = best;
	ptrdiff_t most = -1;
	for (const struct rank_file *entry = first; entry < files->entries + files->count; entry++) {
		if (strcmp(entry->job, first->job) != 0)
			first = entry;
		if (*entry->job && entry - first > most) {
			most = entry - first;
			best = first;
		}
	}
	return best;
}

static char *name_foreign_files(const struct rank_files *files)
{
	const struct rank_file *own = main_job(files);
	struct name_list foreign = {0};
	for (const struct rank_file *entry = files->entries; entry < files->entries + files->count; entry++)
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

static char *name_repeated_ranks(const struct rank_files *files)
{
	struct name_list repeated = {0};
	for (const struct rank_file *entry = files->entries + 1; entry < files->entries + files->count;
	     entry++)
		if (entry->rank == entry[-1].rank)
			list(&repeated, "rank %d is in '%s' and '%s'", entry->rank, entry[-1].path,
			     entry->path);
	char *names = finish(&repeated);
	char *message =
		names ? xasprintf("ranks are repeated: %s; name one file for each rank", names) : NULL;
	free(names);
	return message;
}

char *rank_files_problem(struct rank_files *files)
{
	qsort(files->entries, files->count, sizeof(*files->entries), by_job_and_rank);
	return name_foreign_files(files) ?: name_repeated_ranks(files);
}

static void name_gap(struct note *note, long first, long last)
{
	if (first == last)
		note_add_text(note, "%ld", first);
	else
		note_add_text(note, "%ld-%ld", first, last);
}

bool rank_files_note_missing(const struct rank_files *files, struct notes *notes)
{
	const struct rank_file *last = &files->entries[files->count - 1];
	long size = last->size > 0 ? last->size : last->rank + 1L, expected = 0, gaps = 0;
	if (size <= (long)files->count)
		return false;
	struct note *note =
		notes_add_code(notes, last->size > 0 ? NOTE_RANKS_MISSING : NOTE_RANKS_MISSING_OF_UNKNOWN);
	for (size_t i = 0; i <= files->count; i++) {
		long found = i < files->count ? files->entries[i].rank : size;
		if (found > expected && ++gaps <= MOST_NAMED)
			name_gap(note, expected, found - 1);
		expected = found + 1;
	}
	note->numbers[0] = (double)gaps;
	note->numbers[1] = (double)files->count;
	note->numbers[2] = (double)size;
	return true;
}

void rank_files_release(struct rank_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->entries[i].job);
	free(files->entries);
	*files = (struct rank_files){0};
}
