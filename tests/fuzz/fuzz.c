#include "fuzz.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/saved.h"
#include "report/verdict_report.h"
#include "util/util.h"

static char *directory, *path;

static void remove_input(void)
{
	unlink(path);
	rmdir(directory);
}

const char *input_directory(void)
{
	if (!directory) {
		directory = xasprintf("%s/rlprof-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
		if (!mkdtemp(directory))
			abort();
		path = xasprintf("%s/input.json", directory);
		atexit(remove_input);
	}
	return directory;
}

const char *input_file(const uint8_t *data, size_t size)
{
	input_directory();
	// A file that is truncated and rewritten is flushed to disk, and a new one is not.
	unlink(path);
	FILE *file = fopen(path, "we");
	if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
		abort();
	return path;
}

FILE *discarded_output(void)
{
	static FILE *sink;
	if (!sink)
		sink = fopen("/dev/null", "we");
	return sink;
}

const struct baseline *sample_run(void)
{
	static struct baseline sample;
	if (!sample.result.command && saved_load_baseline("tests/data/result-parts-format1.json", &sample,
							  "run from the project's root") < 0)
		abort();
	return &sample;
}

void apply_gates(const struct gates *gates, const struct result *result, const struct baseline *baseline)
{
	struct verdicts verdicts = verdicts_reach(gates, result, baseline);
	verdicts_text(discarded_output(), &verdicts);
	verdicts_markdown(discarded_output(), &verdicts);
	verdicts_csv(discarded_output(), &verdicts);
	verdicts_junit(discarded_output(), &verdicts, result);
	json_decref(verdicts_to_json(&verdicts));
	verdicts_release(&verdicts);
}
