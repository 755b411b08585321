#include "report/subject.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/headline.h"
#include "util/util.h"
#include "words/append.h"
#include "words/part_names.h"

static char *name_from_path(const char *path, const char *otherwise)
{
	if (!path || strcmp(path, "-") == 0 || strncmp(path, "/dev/", strlen("/dev/")) == 0)
		return xstrdup(otherwise);
	char *name = xstrdup(basename(path));
	char *suffix = strrchr(name, '.');
	if (suffix && suffix > name && strcasecmp(suffix, ".json") == 0)
		*suffix = '\0';
	return name;
}

// Files with one name, such as old/run.json and new/run.json, are called by their paths.
static void tell_namesakes_apart(struct subjects *subjects)
{
	struct subject *last = &subjects->items[subjects->count - 1];
	bool has_namesake = false;
	for (struct subject *other = subjects->items; other < last; other++) {
		if (other->path && last->path && strcmp(basename(other->path), basename(last->path)) == 0) {
			free(other->name);
			other->name = xstrdup(other->path);
			has_namesake = true;
		}
	}
	if (has_namesake) {
		free(last->name);
		last->name = xstrdup(last->path);
	}
}

static struct subject *add(struct subjects *subjects, struct machine_file machine, const char *path,
			   const char *default_name)
{
	subjects->items = xgrow(subjects->items, subjects->count, sizeof(*subjects->items));
	struct subject *subject = &subjects->items[subjects->count++];
	*subject = (struct subject){path, name_from_path(path, default_name), .machine = machine};
	tell_namesakes_apart(subjects);
	return subject;
}

void subjects_add_result(struct subjects *subjects, const struct result *result, const char *path)
{
	const char *program = basename(result->command[0]);
	struct subject *subject =
		add(subjects, (struct machine_file){result->machine, .intensity = NAN}, path, program);
	subject->result = result;
	subject->title = xstrdup(program);
	append_arguments(&subject->title, result->command + 1);
	subject->verdict = headline_in_one_line(result);
	subject->headline = xcalloc(1, sizeof(*subject->headline));
	*subject->headline = result_headline(result, &subject->headline_name);
	subject->labels = xcalloc(MOST_LABELLED_FUNCTIONS + 1, sizeof(*subject->labels));
	for (size_t i = 0; i < result->functions.count && i < MOST_LABELLED_FUNCTIONS; i++)
		subject->labels[i] = function_label(result->functions.items[i].name);
}

void subjects_add_machine(struct subjects *subjects, const struct machine_file *machine, const char *path)
{
	const char *cpu = machine->roofs.cpu ?: "an unnamed machine";
	add(subjects, *machine, path, cpu)->title = xasprintf("Roofs of %s", cpu);
}

static size_t common_length(const char *a, const char *b)
{
	size_t length = 0;
	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

static const char separators[] = "<>(), :";

static const char *start_of_word(const char *name, const char *at)
{
	while (at > name && !strchr(separators, at[-1]))
		at--;
	return at;
}

// A number says little without its template, so that gives all of "Matrix<double, 3, 1>".
static char *word_at(const char *name, const char *at)
{
	const char *word = start_of_word(name, at), *bracket = memrchr(name, '<', at - name);
	if (!bracket || isalpha((unsigned char)*word))
		return xasprintf("%.*s", (int)(strcspn(word, separators) ?: strlen(word)), word);
	word = start_of_word(name, bracket);
	return xasprintf("%.*s", (int)strcspn(word, ">") + 1, word);
}

char *subject_distinction(const struct subject *subject, size_t function)
{
	const struct part *functions = subject->result->functions.items;
	const char *name = functions[function].name, *latest = NULL;
	for (size_t i = 0; subject->labels[i]; i++) {
		if (strcmp(subject->labels[i], subject->labels[function]) != 0 ||
		    strcmp(functions[i].name, name) == 0)
			continue;
		const char *difference = name + common_length(name, functions[i].name);
		latest = latest && latest > difference ? latest : difference;
	}
	return latest ? word_at(name, latest) : NULL;
}

char *subjects_title(const struct subjects *subjects)
{
	enum { MOST_NAMES = 8 };
	if (subjects->count == 1)
		return xstrdup(subjects->items[0].title);
	char *title = NULL;
	for (size_t i = 0; i < subjects->count && i < MOST_NAMES; i++)
		append(&title, "%s%s",
		       i == 0                    ? ""
		       : i + 1 < subjects->count ? ", "
						 : " and ",
		       subjects->items[i].name);
	if (subjects->count > MOST_NAMES)
		append(&title, " and %zu more", subjects->count - MOST_NAMES);
	return title;
}

void subjects_release(struct subjects *subjects)
{
	for (size_t i = 0; i < subjects->count; i++) {
		struct subject *subject = &subjects->items[i];
		texts_free(subject->labels);
		free(subject->headline);
		free(subject->verdict);
		free(subject->title);
		free(subject->name);
	}
	free(subjects->items);
	*subjects = (struct subjects){0};
}
