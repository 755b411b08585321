// The table of the arrays that have the DRAM traffic.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "page/section.h"
#include "words/append.h"
#include "words/part_names.h"

static bool array_has_row(const struct section *section, size_t index)
{
	return index < section->result->arrays.count && has_row(row_at(section->result, ROW_ARRAY, index));
}

char *links_to_arrays(const struct section *section, const struct point *point)
{
	static const double least_share = 0.05;
	char *links = NULL;
	const struct array_share *used = point->counts.arrays.items;
	for (int i = 0; i < MAIN_ARRAYS && used[i].array.name && used[i].share >= least_share; i++)
		for (size_t index = 0; array_has_row(section, index); index++)
			if (array_names_equal(section->result->arrays.items[index].name, used[i].array))
				append(&links, "%s ", id_of_row(section, ROW_ARRAY, index).text);
	return links;
}

static void put_array(const struct section *section, size_t index)
{
	FILE *out = section->out;
	const struct array *array = &section->result->arrays.items[index];
	struct array_name name = array->name;
	char *short_name = short_text(name.name, NAME_COLUMNS);
	char *remark = name.line > 0 ? short_source_line(name.file, name.line) : NULL;
	if (remark && strcmp(remark, name.name) == 0)
		remark[0] = '\0';
	if (array->function) {
		char *function = function_title(array->function);
		append(&remark, " in %s", function);
		free(function);
	}
	struct row_id line = id_of_line(section, name.file, name.line);
	struct table_row row = row_at(section->result, ROW_ARRAY, index);
	struct row_markup markup = {short_name, remark, name.name, .links = line.text};
	start_row(section, &row, &markup);
	put_share_cell(out, row.share);
	put_cell(out, cell_of(figure_bytes, array->dram_bytes.value));
	put_cell(out, cell_of(figure_percent, array->dram_write_bytes / array->dram_bytes.value));
	put_cell(out, cell_of(figure_bytes, array->size));
	put_cell(out, cell_of(figure_in_table, array_times_moved(array)));
	start_details(out, &row, &markup);
	end_row(out);
	free(remark);
	free(short_name);
}

void put_arrays(const struct section *section)
{
	start_table(section->out, "arrays", true,
		    (const char *const[]){"Array", "Traffic", "DRAM bytes", "Written", "Size", "Times moved",
					  NULL});
	for (size_t i = 0; array_has_row(section, i); i++)
		put_array(section, i);
	fputs("</table>\n<p class=\"note\">An array is all the memory that one line allocates, or a static "
	      "variable, or a mapped file.</p>\n",
	      section->out);
}
