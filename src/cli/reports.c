#include "cli/reports.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "page/page.h"
#include "report/csv.h"
#include "report/folded.h"
#include "report/machine.h"
#include "report/markdown.h"
#include "report/svg.h"
#include "report/terminal.h"
#include "report/text.h"
#include "util/jsonio.h"
#include "util/util.h"
#include "words/note_text.h"

static bool take_plot(struct reports *reports, const char *pattern)
{
	const char *suffix = strrchr(basename(pattern), '.');
	bool is_stream = strcmp(pattern, "-") == 0 || strncmp(pattern, "/dev/", strlen("/dev/")) == 0;
	if (suffix && (strcasecmp(suffix, ".html") == 0 || strcasecmp(suffix, ".htm") == 0)) {
		reports->patterns[REPORT_HTML] = pattern;
	} else if (suffix ? strcasecmp(suffix, ".svg") == 0 : is_stream) {
		reports->patterns[REPORT_SVG] = pattern;
	} else {
		print_error("--plot cannot write '%s'; name a .svg or .html file (rsvg-convert turns SVG "
			    "into PDF "
			    "or PNG)",
			    pattern);
		return false;
	}
	return true;
}

static bool take_text_plot(struct reports *reports, const char *value)
{
	static const char *const names[] = {"auto", "always", "never"};
	for (enum text_plot choice = 0; choice < ARRAY_LENGTH(names); choice++) {
		if (strcasecmp(value, names[choice]) == 0) {
			reports->text_plot = choice;
			return true;
		}
	}
	print_error("--text-plot '%s' is unknown; choose auto, always or never", value);
	return false;
}

static bool take_folded_by(struct reports *reports, const char *value)
{
	static const char *const names[WEIGHT_COUNT] = {"time", "flops", "bytes"};
	for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++) {
		if (strcasecmp(value, names[weight]) == 0 || strcasecmp(value, weight_names[weight]) == 0) {
			reports->folded_by = weight;
			return true;
		}
	}
	print_error("--folded-by '%s' is unknown; choose time, flops or bytes", value);
	return false;
}

static bool take_top(struct reports *reports, const char *value)
{
	char *end;
	long rows = strtol(value, &end, 10);
	if (*end || rows < 1) {
		print_error("--top '%s' is not a number of rows; give a whole number from 1 on", value);
		return false;
	}
	reports->text.top = (size_t)rows;
	return true;
}

bool reports_take_option(struct reports *reports, int option, const char *value)
{
	if (option == OPTION_TOP)
		return take_top(reports, value);
	if (option == OPTION_PLOT)
		return take_plot(reports, value);
	if (option == OPTION_TEXT_PLOT)
		return take_text_plot(reports, value);
	if (option == OPTION_FOLDED_BY)
		return take_folded_by(reports, value);
	if (option == OPTION_QUIET)
		reports->quiet = true;
	else if (option == OPTION_NO_SOURCE)
		reports->omits_source = true;
	else if (option == OPTION_VERBOSE)
		reports->text.verbose = true;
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

static int open_all(struct reports *reports, bool prefer_stdout)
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

int reports_open(struct reports *reports, bool runs_no_program)
{
	if (open_all(reports, runs_no_program) < 0)
		return -1;
	// What a run has measured is lost with the pipe. Anything else can be shown again.
	for (enum report_format format = 0; runs_no_program && format < REPORT_FORMAT_COUNT; format++)
		if (reports->outputs[format])
			output_let_reader_leave(reports->outputs[format]);
	return 0;
}

int reports_protect_input(const struct reports *reports, const char *input)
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

FILE *reports_section_stream(struct reports *reports, enum report_format format)
{
	FILE *stream = reports_stream(reports, format);
	if (stream && ftell(stream) > 0)
		fputc('\n', stream);
	return stream;
}

FILE *reports_text_stream(struct reports *reports)
{
	return reports_section_stream(reports, REPORT_TEXT);
}

void reports_add_json(struct reports *reports, json_t *json)
{
	if (reports->outputs[REPORT_JSON])
		jsonio_write(json, output_stream(reports->outputs[REPORT_JSON]));
	json_decref(json);
}

// NULL if no CSV is wanted, or if it already has other columns.
static FILE *csv_stream(struct reports *reports, const char *header)
{
	FILE *stream = reports_stream(reports, REPORT_CSV);
	if (!stream || reports->refused)
		return NULL;
	if (!reports->csv_header)
		fputs(reports->csv_header = header, stream);
	if (reports->csv_header == header)
		return stream;
	print_error(
		"results and machines have different columns, and cannot share --csv; name one kind of file");
	reports->refused = true;
	return NULL;
}

static bool wants_text_plot(const struct reports *reports)
{
	const struct output *text = reports->outputs[REPORT_TEXT];
	if (!text || reports->text_plot == TEXT_PLOT_NEVER)
		return false;
	return reports->text_plot == TEXT_PLOT_ALWAYS || isatty(output_descriptor(text));
}

static bool wants_plot(const struct reports *reports)
{
	return reports->outputs[REPORT_SVG] || reports->outputs[REPORT_HTML] || wants_text_plot(reports);
}

// Of the latest subject alone.
static void add_text_plot(struct reports *reports)
{
	if (!wants_text_plot(reports))
		return;
	struct subjects latest = {&reports->plotted.items[reports->plotted.count - 1], 1};
	struct chart chart = chart_of(&latest, LEVEL_DRAM, ROW_FUNCTION);
	report_terminal_plot(reports_stream(reports, REPORT_TEXT), &chart,
			     terminal_at(output_descriptor(reports->outputs[REPORT_TEXT])));
	chart_release(&chart);
}

void reports_plot_result(struct reports *reports, const struct result *result, const char *path)
{
	if (wants_plot(reports))
		subjects_add_result(&reports->plotted, result, path);
}

void reports_add_saved_result(struct reports *reports, const struct result *result, const char *path)
{
	FILE *stream;
	if ((stream = reports_text_stream(reports)))
		report_text(stream, result, reports->text);
	if ((stream = reports_section_stream(reports, REPORT_MARKDOWN)))
		report_markdown(stream, result);
	if ((stream = csv_stream(reports, csv_result_header)))
		report_csv(stream, result, path ? path : result->command[0]);
	if ((stream = reports_stream(reports, REPORT_FOLDED)))
		report_folded(stream, &result->stacks, reports->folded_by);
	reports->has_stacks |= result->stacks.count > 0;
	if ((stream = reports_stream(reports, REPORT_JSON)))
		result_write_json(result, note_text, stream);
	reports_plot_result(reports, result, path);
	add_text_plot(reports);
}

void reports_add_result(struct reports *reports, const struct result *result)
{
	reports_add_saved_result(reports, result, NULL);
}

void reports_add_machine(struct reports *reports, const struct machine_file *machine, const char *path)
{
	FILE *stream;
	if ((stream = reports_text_stream(reports)))
		report_machine_file(stream, machine);
	if ((stream = reports_section_stream(reports, REPORT_MARKDOWN)))
		report_machine_markdown(stream, machine);
	if ((stream = csv_stream(reports, csv_machine_header)))
		report_machine_csv(stream, machine, path ? path : machine->roofs.cpu);
	reports_add_json(reports, machine_file_to_json(machine));
	if (wants_plot(reports))
		subjects_add_machine(&reports->plotted, machine, path);
	add_text_plot(reports);
}

static int draw_plots(struct reports *reports)
{
	FILE *svg = reports_stream(reports, REPORT_SVG), *html = reports_stream(reports, REPORT_HTML);
	if ((svg || html) && reports->plotted.count == 0) {
		print_error("there is nothing to plot; drop --plot");
		return -1;
	}
	if (svg) {
		struct chart chart = chart_of(&reports->plotted, LEVEL_DRAM, ROW_FUNCTION);
		report_svg(svg, &chart, SVG_IN_FILE);
		chart_release(&chart);
	}
	if (html)
		page_write(html, &reports->plotted, reports->omits_source);
	return 0;
}

int reports_commit(struct reports *reports)
{
	if (reports->refused || draw_plots(reports) < 0)
		return -1;
	int status = 0;
	if (reports->outputs[REPORT_FOLDED] && !reports->has_stacks) {
		print_error("there are no call stacks to save; drop --folded, or run the program with it");
		output_free(reports->outputs[REPORT_FOLDED]);
		reports->outputs[REPORT_FOLDED] = NULL;
		status = -1;
	}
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
	for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++) {
		output_free(reports->outputs[format]);
		free(reports->rank_patterns[format]);
	}
	subjects_release(&reports->plotted);
}
