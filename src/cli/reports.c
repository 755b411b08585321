#include "cli/reports.h"

#include "report/machine.h"
#include "report/text.h"
#include "util/jsonio.h"
#include "util/util.h"

bool reports_take_option(struct reports *reports, int option, const char *value)
{
	if (option == OPTION_QUIET)
		reports->quiet = true;
	else if (option >= OPTION_FORMAT && option < FIRST_COMMAND_OPTION)
		reports->patterns[option - OPTION_FORMAT] = value;
	else
		return false;
	return true;
}

static int open_named(struct reports *reports, enum report_format format)
{
	const char *pattern = reports->patterns[format];
	if (pattern[0] == '-' && pattern[1] == '-') {
		print_error("'%s' stands where a file name should; name a file, or - for stdout", pattern);
		return -1;
	}
	struct output *output = reports->outputs[format] = output_open(pattern);
	if (!output)
		return -1;
	for (enum report_format other = 0; other < format; other++) {
		if (reports->outputs[other] && output_collides(output, reports->outputs[other])) {
			print_error("two outputs would both replace '%s'; give each a file of its own",
				    pattern);
			return -1;
		}
	}
	return 0;
}

int reports_open(struct reports *reports, bool prefer_stdout)
{
	for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++) {
		if (!reports->patterns[format])
			continue;
		if (open_named(reports, format) < 0)
			return -1;
		prefer_stdout &= !output_is_stdout(reports->outputs[format]);
	}
	if (reports->outputs[REPORT_TEXT] || reports->quiet)
		return 0;
	reports->outputs[REPORT_TEXT] = prefer_stdout ? output_open("-") : output_open_stderr();
	return reports->outputs[REPORT_TEXT] ? 0 : -1;
}

int reports_spare(const struct reports *reports, const char *input)
{
	for (enum report_format format = 0; input && format < REPORT_FORMAT_COUNT; format++) {
		if (reports->outputs[format] && output_replaces(reports->outputs[format], input)) {
			print_error("an output would replace '%s', which is an input; choose another file",
				    input);
			return -1;
		}
	}
	return 0;
}

FILE *reports_stream(struct reports *reports, enum report_format format)
{
	return reports->outputs[format] ? output_stream(reports->outputs[format]) : NULL;
}

FILE *reports_text_stream(struct reports *reports)
{
	if (!reports->outputs[REPORT_TEXT])
		return NULL;
	FILE *stream = output_stream(reports->outputs[REPORT_TEXT]);
	if (ftell(stream) > 0)
		fputc('\n', stream);
	return stream;
}

void reports_add_json(struct reports *reports, json_t *json)
{
	if (reports->outputs[REPORT_JSON])
		jsonio_write(json, output_stream(reports->outputs[REPORT_JSON]));
	json_decref(json);
}

void reports_add_result(struct reports *reports, const struct result *result)
{
	if (reports->outputs[REPORT_TEXT])
		report_text(reports_text_stream(reports), result);
	if (reports->outputs[REPORT_JSON])
		reports_add_json(reports, result_to_json(result));
}

void reports_add_machine(struct reports *reports, const struct roofs *roofs)
{
	if (reports->outputs[REPORT_TEXT])
		report_machine(reports_text_stream(reports), roofs);
	reports_add_json(reports, roofs_to_json(roofs));
}

int reports_commit(struct reports *reports)
{
	int status = 0;
	// The text comes last, so that a stalled terminal or pager does not hold up the files.
	for (int format = REPORT_FORMAT_COUNT - 1; format >= 0; format--) {
		if (!reports->outputs[format] || output_commit(reports->outputs[format]) == 0)
			continue;
		status = -1;
		if (format == REPORT_TEXT)
			output_copy_to_stderr(reports->outputs[format]);
	}
	return status;
}

void reports_release(struct reports *reports)
{
	for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++)
		output_free(reports->outputs[format]);
}
