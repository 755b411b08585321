#include "report/subject.h"
#include "model/part_identity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/authorship.h"
#include "report/headline.h"
#include "report/summary.h"
#include "util/text.h"
#include "util/util.h"
#include "words/append.h"
#include "words/part_names.h"

// More would only hide one another.
enum { MOST_FUNCTIONS = 300, MOST_REGIONS = 30 };

struct mark_id mark_id(size_t subject, enum mark_kind kind, size_t index)
{
	struct mark_id id;
	snprintf(id.text, sizeof(id.text), "%u%c%u", (unsigned)subject, "wfrl"[kind], (unsigned)index);
	return id;
}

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

// As of old/run.json and new/run.json.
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

static struct subject *add(struct subjects *subjects, const struct roofs *roofs, const char *path,
			   const char *default_name)
{
	subjects->items = xreallocarray(subjects->items, subjects->count + 1, sizeof(*subjects->items));
	struct subject *subject = &subjects->items[subjects->count++];
	*subject = (struct subject){.path = path ? xstrdup(path) : NULL,
				    .name = name_from_path(path, default_name),
				    .machine = {.roofs = roofs_copy(roofs), .intensity = NAN}};
	tell_namesakes_apart(subjects);
	return subject;
}

static char *label_of(const char *name, enum mark_kind kind)
{
	return name && kind == MARK_FUNCTION ? function_label(name) : xstrdup(name ? name : "(unnamed)");
}

static char *identity_of(const struct result *result, enum mark_kind kind, size_t index)
{
	if (kind == MARK_WHOLE || kind == MARK_LINE)
		return xstrdup("");
	return kind == MARK_REGION ? part_identity(&result->regions.items[index], PART_REGION, ANY_BUILD)
				   : part_identity(&result->functions.items[index], PART_FUNCTION, ANY_BUILD);
}

static void add_mark(struct subject *subject, const struct result *result, enum mark_kind kind, size_t index,
		     const char *name, const struct point *point)
{
	subject->marks = xreallocarray(subject->marks, subject->mark_count + 1, sizeof(*subject->marks));
	subject->marks[subject->mark_count++] =
		(struct mark){kind,
			      index,
			      label_of(name, kind),
			      identity_of(result, kind, index),
			      point->counts.seconds.value / result->total.counts.seconds.value,
			      *point};
}

// Overloads, and instances of one template, would have one label.
static void spell_out_namesakes(struct subject *subject, const struct result *result)
{
	struct mark *functions = subject->marks + 1;
	size_t count = subject->mark_count - 1;
	bool has_namesake[MOST_FUNCTIONS] = {false};
	for (size_t i = 0; i < count; i++)
		for (size_t other = 0; other < i; other++)
			if (strcmp(functions[i].name, functions[other].name) == 0)
				has_namesake[i] = has_namesake[other] = true;
	for (size_t i = 0; i < count; i++) {
		if (!has_namesake[i])
			continue;
		free(functions[i].name);
		functions[i].name =
			xstrdup(past_anonymous_scope(result->functions.items[functions[i].index].name));
	}
}

static void add_whole(struct subject *subject, const struct result *result)
{
	const char *name;
	struct point headline = result_headline(result, &name);
	add_mark(subject, result, MARK_WHOLE, 0, name ? name : "whole program", &headline);
}

static void add_line_marks(struct subject *subject, const struct result *result)
{
	struct subject by_lines = {0};
	add_whole(&by_lines, result);
	for (size_t i = 0; i < result->lines.count && line_is_hot(result, &result->lines.items[i]); i++) {
		char *place = short_place(&result->lines.items[i]);
		add_mark(&by_lines, result, MARK_LINE, i, place, &result->lines.items[i].point);
		free(place);
	}
	subject->line_marks = by_lines.marks;
	subject->line_mark_count = by_lines.mark_count;
}

static void add_marks(struct subject *subject, const struct result *result)
{
	add_whole(subject, result);
	for (size_t i = 0; i < result->functions.count && i < MOST_FUNCTIONS; i++) {
		const struct part *function = &result->functions.items[i];
		if (strcmp(function->name, OTHER_FUNCTIONS) != 0)
			add_mark(subject, result, MARK_FUNCTION, i, function->name, &function->point);
	}
	spell_out_namesakes(subject, result);
	for (size_t i = 0; i < result->regions.count && i < MOST_REGIONS; i++)
		add_mark(subject, result, MARK_REGION, i, result->regions.items[i].name,
			 &result->regions.items[i].point);
}

static char *verdict_of(const struct result *result)
{
	static const char remark[] = " " HEADLINE_AVERAGES_REMARK;
	struct summary summary = summary_of(result);
	char *verdict = summary_verdict(&summary), *found = strstr(verdict, remark);
	if (found)
		memmove(found, found + strlen(remark), strlen(found + strlen(remark)) + 1);
	summary_release(&summary);
	return verdict;
}

static const char *source_of(const struct result *result)
{
	if (result->flop_source == FLOPS_FROM_PMU)
		return "hardware counters";
	if (result->flop_source == FLOPS_FROM_INSTRUMENT && result->joint.dram_source != DRAM_FROM_NOWHERE)
		return "instrumentation and hardware counters";
	return result->flop_source == FLOPS_FROM_INSTRUMENT ? "instrumentation with simulated caches" : NULL;
}

void subjects_add_result(struct subjects *subjects, const struct result *result, const char *path)
{
	const char *program = basename(result->command[0]);
	struct subject *subject = add(subjects, &result->machine, path, program);
	subject->program = xstrdup(program);
	char *arguments = text_command_line(result->command + 1);
	subject->title = xasprintf("%s%s%s", program, *arguments ? " " : "", arguments);
	free(arguments);
	subject->verdict = verdict_of(result);
	subject->source = source_of(result);
	subject->other_machine = result->other_machine;
	add_marks(subject, result);
	add_line_marks(subject, result);
}

void subjects_add_machine(struct subjects *subjects, const struct machine_file *machine, const char *path)
{
	const char *cpu = machine->roofs.cpu ? machine->roofs.cpu : "an unnamed machine";
	struct subject *subject = add(subjects, &machine->roofs, path, cpu);
	subject->title = xasprintf("Roofs of %s", cpu);
	subject->machine.intensity = machine->intensity;
	struct sweep *sweep = &subject->machine.sweep;
	sweep->points = xcalloc(machine->sweep.count + 1, sizeof(*sweep->points));
	for (; sweep->count < machine->sweep.count; sweep->count++)
		sweep->points[sweep->count] = machine->sweep.points[sweep->count];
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

static void free_marks(struct mark *marks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(marks[i].name);
		free(marks[i].identity);
	}
	free(marks);
}

void subjects_release(struct subjects *subjects)
{
	for (size_t i = 0; i < subjects->count; i++) {
		struct subject *subject = &subjects->items[i];
		free_marks(subject->marks, subject->mark_count);
		free_marks(subject->line_marks, subject->line_mark_count);
		machine_file_release(&subject->machine);
		free(subject->verdict);
		free(subject->program);
		free(subject->title);
		free(subject->name);
		free(subject->path);
	}
	free(subjects->items);
	*subjects = (struct subjects){0};
}
