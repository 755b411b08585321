#include "report/verdict_report.h"

#include <stdlib.h>

#include "report/escape.h"
#include "report/paragraph.h"
#include "util/jsonio.h"
#include "util/text.h"
#include "util/util.h"
#include "words/append.h"

static const struct {
	const char *key, *label, *summary, *emoji;
	const char *junit_element;
} outcomes[OUTCOME_COUNT] = {
	[OUTCOME_PASS] = {"pass", "pass", "passed", ":white_check_mark:", NULL},
	[OUTCOME_UNCLEAR] = {"unclear", "UNCLEAR", "too close to call", ":warning:", "error"},
	[OUTCOME_FAIL] = {"fail", "FAIL", "failed", ":x:", "failure"},
	[OUTCOME_ERROR] = {"error", "ERROR", "not evaluated", ":no_entry_sign:", "error"},
};

// "1 failed, 2 passed"
static void put_summary(FILE *out, const struct verdicts *verdicts)
{
	for (int outcome = verdicts->worst; outcome >= 0; outcome--)
		if (verdicts->count_of[outcome])
			fprintf(out, "%s%zu %s", outcome == (int)verdicts->worst ? "" : ", ",
				verdicts->count_of[outcome], outcomes[outcome].summary);
}

static char *explanation(const struct verdict *verdict)
{
	return verdict->remedy ? xasprintf("%s; %s", verdict->finding, verdict->remedy)
			       : xstrdup(verdict->finding);
}

// For outputs that show no changes.
static char *explanation_with_culprit(const struct verdict *verdict)
{
	char *text = explanation(verdict);
	if (verdict->culprit)
		append(&text, ". %s", verdict->culprit);
	return text;
}

void verdicts_text(FILE *out, const struct verdicts *verdicts)
{
	fputs("Gates: ", out);
	put_summary(out, verdicts);
	fputs(".\n\n", out);
	for (size_t i = 0; i < verdicts->count; i++) {
		const struct verdict *verdict = &verdicts->items[i];
		print_paragraph(out, outcomes[verdict->outcome].label, "%s", verdict->gate->text);
		print_paragraph(out, "", "%s", verdict->finding);
		if (verdict->culprit)
			print_paragraph(out, "", "%s.", verdict->culprit);
		if (verdict->remedy)
			print_paragraph(out, "", "Next: %s.", verdict->remedy);
	}
}

void verdicts_complain(const struct verdicts *verdicts)
{
	for (size_t i = 0; i < verdicts->count; i++) {
		const struct verdict *verdict = &verdicts->items[i];
		if (verdict->outcome == OUTCOME_PASS)
			continue;
		char *text = explanation_with_culprit(verdict);
		print_error("gate '%s' %s: %s", verdict->gate->text, outcomes[verdict->outcome].summary,
			    text);
		free(text);
	}
}

void verdicts_markdown(FILE *out, const struct verdicts *verdicts)
{
	fputs("### rlprof gates: ", out);
	put_summary(out, verdicts);
	fputs("\n\n| Outcome | Gate | Found |\n|---|---|---|\n", out);
	for (size_t i = 0; i < verdicts->count; i++) {
		const struct verdict *verdict = &verdicts->items[i];
		fprintf(out, "| %s %s | ", outcomes[verdict->outcome].emoji,
			outcomes[verdict->outcome].summary);
		put_markdown_cell_code(out, verdict->gate->text);
		fputs(" | ", out);
		// Only an error quotes names.
		char *text = explanation(verdict);
		(verdict->outcome == OUTCOME_ERROR ? put_markdown_cell_code : put_markdown)(out, text);
		free(text);
		fputs(" |\n", out);
	}
}

static void put_test_case(FILE *out, const struct verdict *verdict, const char *suite)
{
	const char *element = outcomes[verdict->outcome].junit_element;
	char *text = explanation_with_culprit(verdict);
	fputs("    <testcase classname=\"", out);
	put_xml(out, suite);
	fputs("\" name=\"", out);
	put_xml(out, verdict->gate->text);
	fputs("\" time=\"0\">\n", out);
	if (element) {
		fprintf(out, "      <%s type=\"%s\" message=\"", element, outcomes[verdict->outcome].summary);
		put_xml(out, text);
		fputs("\">", out);
	} else {
		fputs("      <system-out>", out);
	}
	put_xml(out, text);
	fprintf(out, "</%s>\n    </testcase>\n", element ? element : "system-out");
	free(text);
}

void verdicts_junit(FILE *out, const struct verdicts *verdicts, const struct result *result)
{
	char *command = text_command_line(result->command), *suite = xasprintf("rlprof %s", command);
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"", out);
	put_xml(out, suite);
	fprintf(out, "\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"0\" time=\"0\">\n",
		verdicts->count, verdicts->count_of[OUTCOME_FAIL],
		verdicts->count_of[OUTCOME_UNCLEAR] + verdicts->count_of[OUTCOME_ERROR]);
	for (size_t i = 0; i < verdicts->count; i++)
		put_test_case(out, &verdicts->items[i], suite);
	fputs("  </testsuite>\n</testsuites>\n", out);
	free(suite);
	free(command);
}

void verdicts_csv(FILE *out, const struct verdicts *verdicts)
{
	fputs("gate,outcome,value,baseline,limit\n", out);
	for (size_t i = 0; i < verdicts->count; i++) {
		const struct verdict *verdict = &verdicts->items[i];
		put_csv(out, verdict->gate->text);
		fprintf(out, ",%s", outcomes[verdict->outcome].key);
		metric_put_csv(out, verdict->gate->metric, verdict->value.value);
		metric_put_csv(out, verdict->gate->metric, verdict->baseline);
		metric_put_csv(out, verdict->gate->metric, verdict->limit);
		fputc('\n', out);
	}
}

json_t *verdicts_to_json(const struct verdicts *verdicts)
{
	json_t *list = json_array();
	for (size_t i = 0; i < verdicts->count; i++) {
		const struct verdict *verdict = &verdicts->items[i];
		const struct metric *metric = verdict->gate->metric;
		json_array_append_new(list, json_pack("{so ss ss so so so so so so so so}", "gate",
						      jsonio_string(verdict->gate->text), "outcome",
						      outcomes[verdict->outcome].key, "metric", metric->name,
						      "part", jsonio_string(verdict->gate->part), "value",
						      metric_to_json(metric, verdict->value.value), "range",
						      metric_range_to_json(metric, verdict->value),
						      "baseline", metric_to_json(metric, verdict->baseline),
						      "limit", metric_to_json(metric, verdict->limit),
						      "finding", jsonio_string(verdict->finding), "remedy",
						      jsonio_string(verdict->remedy), "culprit",
						      jsonio_string(verdict->culprit)));
	}
	return json_pack("{si ss so}", "format", 1, "outcome", outcomes[verdicts->worst].key, "gates", list);
}
