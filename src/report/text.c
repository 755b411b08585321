#include "report/text.h"

#include "report/array_table.h"
#include "report/job.h"
#include "report/part_tables.h"
#include "report/rows.h"
#include "report/summary.h"

void report_text(FILE *out, const struct result *result)
{
	struct summary summary = summary_of(result);
	fprintf(out, "rlprof: %s\n%s\n", summary.title, summary.headline);
	for (size_t i = 0; i < summary.first_advice; i++)
		print_row(out, summary.rows[i].label, "%s", summary.rows[i].text);
	print_nodes(out, result);
	print_regions(out, result);
	print_lines(out, result);
	print_functions(out, result);
	print_arrays(out, result);
	for (size_t i = summary.first_advice; i < summary.row_count; i++) {
		bool is_first = i == summary.first_advice;
		if (is_first)
			fputc('\n', out);
		print_row(out, is_first ? summary.rows[i].label : "Or", "%s", summary.rows[i].text);
	}
	summary_release(&summary);
}
