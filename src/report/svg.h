// A chart as an SVG element, for a file of its own or for a page.
#pragma once

#include <stdio.h>

#include "report/canvas.h"
#include "report/chart.h"

// On a page the colours are the style sheet's variables, and the headings and tooltips are the page's.
// A narrow page has no room for the key, or for the ceilings' labels.
enum svg_home { SVG_IN_FILE, SVG_IN_PAGE, SVG_IN_NARROW_PAGE };

// Where the axes are. In a file they move down, to make room for the headings.
struct box svg_frame(enum svg_home home);

void report_svg(FILE *out, const struct chart *chart, enum svg_home home);
