#include "report/changes_report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/causes_json.h"
#include "report/escape.h"
#include "report/paragraph.h"
#include "util/jsonio.h"
#include "util/text.h"
#include "util/util.h"

enum { MOST_SHOWN_PARTS = 15 };

static const char *const kind_names[] = {[CHANGE_UNKNOWN] = "unknown",
					 [CHANGE_UNLIKE] = "not comparable",
					 [CHANGE_NONE] = "same",
					 [CHANGE_NOISE] = "noise",
					 [CHANGE_REAL] = "changed"};

static struct figure change_text(const struct metric *metric, const struct change *change)
{
	if (change->kind == CHANGE_NOISE)
		return figure_printf("%s (noise)",
				     metric_change(metric, change->old.value, change->new.value).text);
	if (change->kind == CHANGE_REAL && metric->unit != UNIT_VERDICT)
		return metric_change(metric, change->old.value, change->new.value);
	return figure_printf("%s", change->kind == CHANGE_UNKNOWN ? "" : kind_names[change->kind]);
}

static struct figure value_text(const struct metric *metric, struct estimate estimate)
{
	return isnan(estimate.value) ? (struct figure){"-"} : metric_figure(metric, estimate.value);
}

// Only some runs have a cost or a count of instructions, and people need no row of dashes.
static bool is_shown(const struct changes *changes, int index)
{
	const struct metric *metric = changes->metrics[index];
	bool is_optional = (metric->basis & ON_COST) || metric->unit == UNIT_INSTRUCTIONS;
	return !is_optional || changes->total.changes[index].kind != CHANGE_UNKNOWN;
}

static size_t shown_count(const struct changes *changes)
{
	return changes->notable_count < MOST_SHOWN_PARTS ? changes->notable_count : MOST_SHOWN_PARTS;
}

static const char *presence(const struct changed_part *part)
{
	return part->is_new ? " (new)" : part->is_gone ? " (gone)" : "";
}

static void put_rest(FILE *out, const struct changes *changes, const char *indent)
{
	if (changes->part_count > 0 && changes->notable_count == 0)
		fprintf(out, "\n%sNo function or region changed notably.\n", indent);
	else if (changes->notable_count > shown_count(changes))
		fprintf(out, "\n%s%zu more changed; 'rlprof diff --csv' lists all.\n", indent,
			changes->notable_count - shown_count(changes));
}

// An array has only its traffic.
static bool has_metric(const struct changed_part *part, const struct metric *metric)
{
	return strcmp(part->kind, "array") != 0 || strcmp(metric->name, "dram_bytes") == 0;
}

static void slowdowns_text(FILE *out, const struct slowdowns *slowdowns)
{
	for (size_t i = 0; i < slowdowns->count; i++)
		print_paragraph(out, i == 0 ? "Slower" : "", "%s: %s.", slowdowns->items[i].place,
				slowdowns->items[i].finding);
	if (slowdowns->count > 0)
		fputc('\n', out);
}

void slowdowns_markdown(FILE *out, const struct slowdowns *slowdowns)
{
	for (size_t i = 0; i < slowdowns->count; i++) {
		fputs(i == 0 ? "### What got slower\n\n- " : "- ", out);
		put_markdown_code(out, slowdowns->items[i].place);
		fputs(": ", out);
		// As code, since it quotes the names of functions and arrays.
		put_markdown_code(out, slowdowns->items[i].finding);
		fputc('\n', out);
	}
}

static json_t *slowdowns_to_json(const struct slowdowns *slowdowns)
{
	json_t *list = json_array();
	for (const struct slowdown *item = slowdowns->items; item < slowdowns->items + slowdowns->count;
	     item++)
		json_array_append_new(list, json_pack("{so so ss? so}", "place", jsonio_string(item->place),
						      "seconds", jsonio_number(item->seconds), "cause",
						      item->cause < 0 ? NULL : cause_names[item->cause],
						      "finding", jsonio_string(item->finding)));
	return list;
}

static void put_text_rows(FILE *out, const struct changes *changes, const struct changed_part *part,
			  int count)
{
	for (int i = 0; i < count; i++) {
		const struct metric *metric = changes->metrics[i];
		const struct change *change = &part->changes[i];
		if (!has_metric(part, metric) || !is_shown(changes, i))
			continue;
		struct figure text = change_text(metric, change);
		fprintf(out, "    %-17s %12s %12s%s%s\n", metric->name, value_text(metric, change->old).text,
			value_text(metric, change->new).text, *text.text ? "   " : "", text.text);
	}
}

void changes_text(FILE *out, const struct changes *changes, const char *old_name, const char *new_name)
{
	char *title = xasprintf("Changes from %s to %s", old_name, new_name),
	     *safe_title = text_printable(title);
	fprintf(out, "%s\n\n", safe_title);
	slowdowns_text(out, &changes->slowdowns);
	fprintf(out, "  %-19s %12s %12s\n", "total", "old", "new");
	free(safe_title);
	free(title);
	put_text_rows(out, changes, &changes->total, CHANGE_METRIC_COUNT);
	for (size_t i = 0; i < shown_count(changes); i++) {
		const struct changed_part *part = &changes->parts[i];
		char *name = text_printable(part->name);
		fprintf(out, "  %s %s%s\n", part->kind, name, presence(part));
		free(name);
		put_text_rows(out, changes, part, PART_METRIC_COUNT);
	}
	put_rest(out, changes, "  ");
	for (size_t i = 0; changes->notes[i]; i++) {
		fputs(i == 0 ? "\n" : "", out);
		print_paragraph(out, "Note", "%s", changes->notes[i]);
	}
}

static void put_markdown_change(FILE *out, const struct metric *metric, const struct change *change)
{
	const char *emphasis = change->kind == CHANGE_REAL ? "**" : "";
	fputs(emphasis, out);
	put_markdown(out, change_text(metric, change).text);
	fputs(emphasis, out);
}

static void put_markdown_part(FILE *out, const struct changes *changes, const struct changed_part *part)
{
	fputs("| ", out);
	put_markdown_cell_code(out, part->name);
	if (strcmp(part->kind, "function") != 0)
		fprintf(out, " (%s)", part->kind);
	fprintf(out, "%s |", presence(part));
	for (int i = 0; i < PART_METRIC_COUNT; i++) {
		const struct change *change = &part->changes[i];
		if (!is_shown(changes, i))
			continue;
		fprintf(out, " %s%s",
			value_text(changes->metrics[i], part->is_gone ? change->old : change->new).text,
			change->kind == CHANGE_UNKNOWN ? "" : ", ");
		put_markdown_change(out, changes->metrics[i], change);
		fputs(" |", out);
	}
	fputc('\n', out);
}

void changes_markdown(FILE *out, const struct changes *changes, const char *old_name, const char *new_name)
{
	fputs("### Changes from ", out);
	put_markdown_code(out, old_name);
	fputs(" to ", out);
	put_markdown_code(out, new_name);
	fputs("\n\n| Total | Old | New | Change |\n|---|--:|--:|---|\n", out);
	for (int i = 0; i < CHANGE_METRIC_COUNT; i++) {
		const struct metric *metric = changes->metrics[i];
		const struct change *change = &changes->total.changes[i];
		if (!is_shown(changes, i))
			continue;
		fprintf(out, "| `%s` | %s | %s | ", metric->name, value_text(metric, change->old).text,
			value_text(metric, change->new).text);
		put_markdown_change(out, metric, change);
		fputs(" |\n", out);
	}
	if (shown_count(changes) > 0)
		fputs(is_shown(changes, PART_METRIC_COUNT - 1)
			      ? "\n| Function | Flops | DRAM traffic | Time | Cost |\n|---|--:|--:|--:|--:|\n"
			      : "\n| Function | Flops | DRAM traffic | Time |\n|---|--:|--:|--:|\n",
		      out);
	for (size_t i = 0; i < shown_count(changes); i++)
		put_markdown_part(out, changes, &changes->parts[i]);
	put_rest(out, changes, "");
	// As code, since they quote commands.
	for (size_t i = 0; changes->notes[i]; i++) {
		fputs(i == 0 ? "\n- " : "- ", out);
		put_markdown_code(out, changes->notes[i]);
		fputc('\n', out);
	}
}

static const char *change_name(const struct changed_part *part, const struct change *change)
{
	return part->is_new ? "new" : part->is_gone ? "gone" : kind_names[change->kind];
}

static void put_csv_rows(FILE *out, const struct changes *changes, const struct changed_part *part, int count)
{
	for (int i = 0; i < count; i++) {
		const struct change *change = &part->changes[i];
		if (!has_metric(part, changes->metrics[i]))
			continue;
		fprintf(out, "%s,", part->kind);
		put_csv(out, part->name);
		fprintf(out, ",%s", changes->metrics[i]->name);
		metric_put_csv(out, changes->metrics[i], change->old.value);
		metric_put_csv(out, changes->metrics[i], change->new.value);
		fprintf(out, ",%s\n", change_name(part, change));
	}
}

void changes_csv(FILE *out, const struct changes *changes)
{
	fputs("kind,name,metric,old,new,change\n", out);
	put_csv_rows(out, changes, &changes->total, CHANGE_METRIC_COUNT);
	for (size_t i = 0; i < changes->part_count; i++)
		put_csv_rows(out, changes, &changes->parts[i], PART_METRIC_COUNT);
}

static json_t *changed_part_to_json(const struct changes *changes, const struct changed_part *part, int count)
{
	json_t *json = part->name
			       ? json_pack("{ss so}", "kind", part->kind, "name", jsonio_string(part->name))
			       : json_object();
	for (int i = 0; i < count; i++) {
		const struct metric *metric = changes->metrics[i];
		const struct change *change = &part->changes[i];
		json_object_set_new(json, metric->name,
				    json_pack("{so so ss}", "old", metric_to_json(metric, change->old.value),
					      "new", metric_to_json(metric, change->new.value), "change",
					      change_name(part, change)));
	}
	return json;
}

json_t *changes_to_json(const struct changes *changes)
{
	json_t *parts = json_array(), *notes = json_array();
	for (size_t i = 0; i < changes->part_count; i++)
		json_array_append_new(parts,
				      changed_part_to_json(changes, &changes->parts[i], PART_METRIC_COUNT));
	for (size_t i = 0; changes->notes[i]; i++)
		json_array_append_new(notes, jsonio_string(changes->notes[i]));
	return json_pack("{si so so so so}", "format", 1, "slowdowns", slowdowns_to_json(&changes->slowdowns),
			 "total", changed_part_to_json(changes, &changes->total, CHANGE_METRIC_COUNT),
			 "parts", parts, "notes", notes);
}
