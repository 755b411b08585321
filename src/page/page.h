// One HTML file that needs no network. All of its words and figures are written here, in C. The scripts
// beside these files link them, and add up a stretch of the timeline.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "report/subject.h"

// Each result or machine has an overview, above the plot that they share, and tables beside it.
struct page_section {
	char *overview, *tables;
};

// All zeros is an empty page.
struct page {
	struct page_section *sections; // one for each subject
	size_t count;
	bool omits_source;
};

// The last of the subjects must be the result's own.
void page_add_result(struct page *page, const struct result *result, const struct subjects *subjects);
void page_add_machine(struct page *page, const struct machine_file *machine);

void page_write(FILE *out, const struct page *page, const struct subjects *subjects);
void page_release(struct page *page);
