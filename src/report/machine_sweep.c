// The sweep as a table, with a bar for each kernel that shows the curve under the roof.
#include "report/machine.h"

#include <math.h>

enum { BAR_WIDTH = 32 };

// The bars are logarithmic, like a roofline plot turned on its side.
struct scale {
	double low, high;
};

static struct scale scale_of(const struct sweep *sweep)
{
	struct scale scale = {INFINITY, 0};
	for (size_t i = 0; i < sweep->count; i++) {
		const struct sweep_point *point = &sweep->points[i];
		scale.low = fmin(scale.low, fmin(point->gflops, point->roof_gflops) / 1.5);
		scale.high = fmax(scale.high, fmax(point->gflops, point->roof_gflops));
	}
	return scale;
}

static int column_of(struct scale scale, double gflops)
{
	return gflops > 0 ? (int)lround(BAR_WIDTH * log(gflops / scale.low) / log(scale.high / scale.low))
			  : -1;
}

static void print_bar(FILE *out, struct scale scale, const struct sweep_point *point)
{
	int end = column_of(scale, point->gflops), roof = column_of(scale, point->roof_gflops);
	for (int column = 0; column < end || column <= roof; column++)
		fputc(column == roof ? '|' : column < end ? '#' : ' ', out);
	fputc('\n', out);
}

static void print_point(FILE *out, struct scale scale, const struct sweep_point *point)
{
	char kernel[32];
	if (point->multiplies <= 3)
		snprintf(kernel, sizeof(kernel), "A=B%.*s", 2 * point->multiplies, "*C*C*C");
	else
		snprintf(kernel, sizeof(kernel), "A=B*C^%d", point->multiplies);
	fprintf(out, "  %-11s %9.3g %7.1f %8.2f %8.2f %5.0f%%  %-7s ", kernel, point->intensity,
		point->gb_per_s, point->gflops, point->roof_gflops, 100 * point->gflops / point->roof_gflops,
		point->memory_bound ? "memory" : "compute");
	print_bar(out, scale, point);
}

void report_sweep(FILE *out, const struct sweep *sweep)
{
	struct scale scale = scale_of(sweep);
	for (size_t i = 0; i < sweep->count; i++) {
		const struct sweep_point *point = &sweep->points[i];
		if (i == 0 || point->threads != point[-1].threads) {
			fprintf(out, "\nSweep on %d thread%s, under the roofs of DRAM and of fp64 mul\n",
				point->threads, point->threads == 1 ? "" : "s");
			fputs("  kernel      Flop/Byte    GB/s  GFlop/s     roof  share  bound   # measured, "
			      "| roof\n",
			      out);
		}
		print_point(out, scale, point);
	}
}
