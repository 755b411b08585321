// rlprof doctor: what can be counted here, what cannot, and the fix.
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "instrument/instrument.h"
#include "pmu/pmu.h"
#include "report/paragraph.h"
#include "util/jsonio.h"
#include "util/output.h"
#include "util/text.h"
#include "util/util.h"

static const char usage[] =
	"Usage: rlprof doctor [--json FILE] [--events DIR]\n"
	"\n"
	"Tests each source of counts afresh, and shows whether it works and what would fix it.\n"
	"Exits with 1 if no source works.\n"
	"\n"
	"  --json FILE    save all that was found, for a bug report; - is stdout\n"
	"  --events DIR   read more event tables (*.json) from DIR\n";

enum { DETAIL_INDENT = 8 };

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void print_item(int indent, const char *label, const char *text)
{
	print_wrapped(stdout, indent, label, indent + (int)strlen(label) + 1, text);
}

static void print_verdict(const char *subject, const json_t *failure)
{
	print_item(2, json_is_null(failure) ? "works" : "fails", subject);
	if (text_of(failure, "reason"))
		print_item(DETAIL_INDENT, "Why:", text_of(failure, "reason"));
	if (text_of(failure, "fix"))
		print_item(DETAIL_INDENT, "Fix:", text_of(failure, "fix"));
}

static const char *subject_of(const json_t *source)
{
	static const char *const subjects[][2] = {
		{"flops", "flops"},
		{"flops_by_precision", "flops by precision"},
		{"fp32_instructions", "the share of fp32"},
		{"uncore", "DRAM bytes of whole sockets"},
		{"dram", "DRAM bytes of the program"},
		{"l2_read", "reads from L2"},
		{"l2_write", "write-backs to L2"},
		{"l3_read", "reads from L3"},
		{"l3_write", "write-backs to L3"},
	};
	const char *role = text_of(source, "role");
	const char *key = strcmp(role, "caches") == 0 ? text_of(source, "counts") : role;
	for (size_t i = 0; i < ARRAY_LENGTH(subjects); i++)
		if (strcmp(key, subjects[i][0]) == 0)
			return subjects[i][1];
	return key;
}

static void print_sources(const json_t *pmu)
{
	const json_t *cores = json_object_get(pmu, "cores"), *sources = json_object_get(pmu, "sources");
	const json_t *common_failure = json_object_get(pmu, "failure");
	for (size_t i = 0; i < json_array_size(sources); i++) {
		const json_t *source = json_array_get(sources, i),
			     *failure = json_object_get(source, "failure");
		bool says_more =
			json_is_null(common_failure) || !json_equal(json_object_get(failure, "cause"),
								    json_object_get(common_failure, "cause"));
		if (!says_more)
			continue;
		bool names_pmu = json_array_size(cores) > 1 && strcmp(text_of(source, "role"), "uncore") != 0;
		char *subject = xasprintf("%s (%s%s%s)%s", subject_of(source), text_of(source, "name"),
					  names_pmu ? " on " : "", names_pmu ? text_of(source, "pmu") : "",
					  json_is_true(json_object_get(source, "used")) ? ", in use" : "");
		print_verdict(subject, failure);
		free(subject);
	}
}

static void print_pmu(const json_t *pmu)
{
	const json_t *failure = json_object_get(pmu, "failure"), *cores = json_object_get(pmu, "cores");
	puts("\nHardware counters (PMU)");
	if (!json_is_null(failure))
		print_verdict("flops", failure);
	for (size_t i = 0; json_is_null(failure) && i < json_array_size(cores); i++) {
		const json_t *core_failure = json_object_get(json_array_get(cores, i), "failure");
		if (!json_is_null(core_failure))
			print_verdict("flops on some of the cores", core_failure);
	}
	print_sources(pmu);
}

static void print_findings(const json_t *findings)
{
	const json_t *pmu = json_object_get(findings, "pmu");
	const char *table = text_of(pmu, "table"), *backend = text_of(findings, "backend");
	char *cpu = xasprintf("%s (%s)", text_of(pmu, "cpu_id"), table ? table : "no event table");
	print_item(0, "CPU:", cpu);
	free(cpu);
	print_pmu(pmu);
	puts("\nInstrumentation");
	print_verdict("flops and simulated bytes, by function",
		      json_object_get(json_object_get(findings, "instrument"), "failure"));
	if (json_is_true(json_object_get(findings, "joint")))
		puts("\nBy default rlprof uses the counters and instrumentation together here.");
	else if (backend)
		printf("\nBy default rlprof uses --backend %s here.\n", backend);
	else
		puts("\nrlprof cannot count a program's work here. 'rlprof machine' still measures roofs.");
}

static json_t *examine(const struct pmu *pmu)
{
	const char *no_instrument = instrument_unavailable(), *backend = no_instrument ? NULL : "instrument";
	if (pmu_suffices(pmu) || (no_instrument && !pmu_unavailable(pmu)))
		backend = "pmu";
	json_t *failure =
		no_instrument ? json_pack("{s:o}", "reason", jsonio_string(no_instrument)) : json_null();
	return json_pack("{s:i s:s s:s? s:b s:{s:b s:o} s:o}", "format", 1, "version", RLPROF_VERSION,
			 "backend", backend, "joint", !no_instrument && pmu_suffices(pmu), "instrument",
			 "works", !no_instrument, "failure", failure, "pmu", pmu_describe(pmu));
}

static int diagnose(const struct pmu_options *options, struct output *json, bool shows_text)
{
	struct pmu *pmu = pmu_probe(options);
	if (!pmu)
		return EXIT_RLPROF_ERROR;
	json_t *findings = examine(pmu);
	pmu_free(pmu);
	int status = text_of(findings, "backend") ? EXIT_SUCCESS : EXIT_FAILURE;
	if (shows_text)
		print_findings(findings);
	if (json) {
		jsonio_write(findings, output_stream(json));
		if (output_commit(json) < 0)
			status = EXIT_RLPROF_ERROR;
	}
	json_decref(findings);
	return status;
}

int command_doctor(int argc, char **argv)
{
	static const struct option known[] = {{"json", required_argument, NULL, 'j'},
					      {"events", required_argument, NULL, 'e'},
					      {"help", no_argument, NULL, 'h'},
					      {0}};
	struct pmu_options options = {.test_everything = true};
	const char *json_path = NULL;
	for (int option; (option = next_option(argc, argv, known)) != -1;) {
		if (option == 'j') {
			json_path = optarg;
		} else if (option == 'e') {
			options.events_directory = optarg;
		} else if (option == 'h') {
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		} else {
			return EXIT_RLPROF_ERROR;
		}
	}
	if (optind < argc) {
		print_error("doctor does not take '%s'; see 'rlprof doctor --help'", argv[optind]);
		return EXIT_RLPROF_ERROR;
	}
	struct output *json = json_path ? output_open(json_path) : NULL;
	if (json_path && !json)
		return EXIT_RLPROF_ERROR;
	int status = diagnose(&options, json, !json_path || strcmp(json_path, "-") != 0);
	output_free(json);
	return status;
}
