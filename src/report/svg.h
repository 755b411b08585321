// A chart as an SVG element, for a file of its own or for a page.
#pragma once

#include <stdio.h>

#include "report/chart.h"

// On a page the colours are the style sheet's variables, and the headings and tooltips are the page's.
enum svg_home { SVG_IN_FILE, SVG_IN_PAGE };

void report_svg(FILE *out, const struct chart *chart, enum svg_home home);
