// One page that needs no network: the plot, and below it a section for each result or machine.
#pragma once

#include <stdio.h>

#include "report/subject.h"

// A result's section links to the dots of the last of the subjects, which must be its own.
void report_html_section(FILE *out, const struct result *result, const struct subjects *subjects);
void report_machine_html_section(FILE *out, const struct machine_file *machine);

void report_html(FILE *out, const struct subjects *subjects, const char *sections);
