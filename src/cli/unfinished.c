#include "cli/unfinished.h"

#include <stdlib.h>
#include <unistd.h>

#include "machine/store.h"
#include "util/util.h"
#include "words/note_text.h"

static char *name_in_cache(int rlprof_pid)
{
	char *suffix = xasprintf("unfinished-%d.json", rlprof_pid), *name = store_name_for_host(suffix);
	free(suffix);
	return name;
}

static void save_in_cache(const struct result *result, int rlprof_pid, bool quiet)
{
	char *name = name_in_cache(rlprof_pid), *path = store_path(name);
	bool is_new = path && access(path, F_OK) < 0;
	if (store_save(name, result_to_json(result, note_text)) && is_new && !quiet)
		print_error("in case this run is killed, its result so far is kept in '%s'; 'rlprof report' "
			    "shows it",
			    path);
	free(path);
	free(name);
}

// Writes the formats from `first` to `last` that go to plain files.
static void rewrite(const struct reports *reports, const struct result *result, enum report_format first,
		    enum report_format last)
{
	struct reports files = {.text_plot = reports->text_plot};
	for (enum report_format format = first; format <= last; format++)
		files.outputs[format] = output_reopen_file(reports->outputs[format]);
	reports_add_result(&files, result);
	reports_commit(&files);
	reports_release(&files);
}

// Gates judge only a run that has ended, so their outputs are left alone.
void unfinished_save(const struct reports *reports, const struct result *result, int rlprof_pid)
{
	rewrite(reports, result, REPORT_TEXT, REPORT_HTML);
	const struct output *json = reports->outputs[REPORT_JSON];
	if (!json || output_descriptor(json) >= 0)
		save_in_cache(result, rlprof_pid, reports->quiet);
}

void unfinished_update_json(const struct reports *reports, const struct result *result)
{
	rewrite(reports, result, REPORT_JSON, REPORT_JSON);
}

void unfinished_discard(void)
{
	char *name = name_in_cache(getpid()), *path = store_path(name);
	if (path)
		unlink(path);
	free(path);
	free(name);
}
