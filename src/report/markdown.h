// Results and machines as GitHub-flavoured Markdown, for a pull request or a notebook.
#pragma once

#include <stdio.h>

#include "model/machine_file.h"
#include "model/result.h"

void report_markdown(FILE *out, const struct result *result);
void report_machine_markdown(FILE *out, const struct machine_file *machine);
