// The page's roofline, drawn once for each memory level, kind of dot and width of screen.
#pragma once

#include <stdio.h>

#include "report/subject.h"

void put_plots(FILE *out, const struct subjects *subjects);
