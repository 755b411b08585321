#include "report/csv.h"

#include <math.h>

#include "model/arithmetic.h"
#include "model/causes_json.h"
#include "report/escape.h"
#include "report/table.h"
#include "util/util.h"

const char csv_result_header[] =
	"source,kind,name,inlined,module,file,line,calls,bound,borderline,limiter,ridge_side,"
	"seconds,seconds_low,seconds_high,working_seconds,threads,flops,flops_low,flops_high,"
	"fp64_flops,fp32_flops,fp16_flops,bf16_flops,fp80_flops,"
	"dram_bytes,dram_bytes_low,dram_bytes_high,dram_read_bytes,dram_write_bytes,l3_bytes,l2_bytes,"
	"core_bytes,"
	"intensity,core_intensity,gflops,roof_gflops,peak_gflops,fraction_of_roof,intensity_at_least,"
	"incomplete,intensity_at_most,"
	"instructions,int_ops,int8_ops,int16_ops,int32_ops,int64_ops,int_gops,int_intensity,arithmetic,"
	"modelled_seconds,cause,seconds_saved,size,times_moved\n";

const char csv_machine_header[] =
	"source,kind,threads,precision,width,mix,level,access,intensity,gflops,gb_per_s,roof_gflops,gops\n";

// Each of these starts with the comma, and leaves the field of an unknown empty.
static void put_text(FILE *out, const char *text)
{
	fputc(',', out);
	put_csv(out, text);
}

static void put_number(FILE *out, double number)
{
	if (!isfinite(number))
		fputc(',', out);
	else if (number == trunc(number) && fabs(number) < 1e18)
		fprintf(out, ",%lld", (long long)number);
	else
		fprintf(out, ",%.9g", number);
}

static void put_choice(FILE *out, int choice, const char *const names[])
{
	fputc(',', out);
	fputs(choice < 0 ? "" : names[choice], out);
}

static void put_flag(FILE *out, bool flag)
{
	fputs(flag ? ",true" : ",false", out);
}

static void put_estimate(FILE *out, struct estimate estimate)
{
	put_number(out, estimate.value);
	put_number(out, estimate.low);
	put_number(out, estimate.high);
}

static void put_counts(FILE *out, const struct point *point)
{
	const struct counts *counts = &point->counts;
	put_estimate(out, counts->seconds);
	put_number(out, counts->working_seconds);
	put_number(out, point->threads);
	put_estimate(out, counts->flops);
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
		put_number(out, counts->flops_by_precision[precision]);
	struct estimate bytes = counts->dram_bytes;
	put_estimate(out, (struct estimate){round(bytes.value), round(bytes.low), round(bytes.high)});
	put_number(out, round(counts->traffic[LEVEL_DRAM].read));
	put_number(out, round(counts->traffic[LEVEL_DRAM].written));
	for (int level = LEVEL_L3; level >= LEVEL_L1; level--)
		put_number(out, round(counts->traffic[level].read) + round(counts->traffic[level].written));
}

static void put_integer_work(FILE *out, const struct point *point)
{
	put_number(out, point->counts.instructions);
	put_number(out, point->counts.int_ops);
	for (enum element element = 0; element < ELEMENT_COUNT; element++)
		put_number(out, counts_int_ops_of_element(&point->counts, element));
	put_number(out, point->int_gops);
	put_number(out, point->int_intensity);
	put_choice(out, (int)arithmetic_of(&point->counts), arithmetic_names);
}

static void put_first_cause(FILE *out, const struct counts *counts)
{
	struct cause_list causes = causes_listed(counts);
	put_number(out, causes_modelled_seconds(counts));
	put_choice(out, causes.count > 0 ? (int)causes.items[0] : -1, cause_names);
	put_number(out, causes.count > 0 ? causes_seconds_saved(counts, causes.items[0]) : NAN);
}

// Threads and arrays have a few of a point's counts.
static struct point partial_point(const struct table_row *row)
{
	struct counts counts;
	counts_init(&counts);
	if (row->kind == ROW_THREAD) {
		counts.flops = exactly(row->result->threads[row->index].flops);
		counts.working_seconds = row->result->threads[row->index].busy_seconds;
	}
	struct point point = point_place(&counts, false, &(struct roofs){0});
	if (row->kind == ROW_ARRAY) {
		const struct array *array = &row->result->arrays.items[row->index];
		point.counts.dram_bytes = array->dram_bytes;
		point.counts.traffic[LEVEL_DRAM] = (struct traffic){
			array->dram_bytes.value - array->dram_write_bytes, array->dram_write_bytes};
	}
	return point;
}

static void put_names(FILE *out, const struct table_row *row)
{
	if (row->kind == ROW_THREAD) {
		const struct thread_work *thread = &row->result->threads[row->index];
		fprintf(out, ",thread %d of process %d", thread->id, thread->process);
	} else {
		put_text(out, row->function ? row->function->name : row->name);
	}
	put_text(out, row->function ? row->name : NULL);
	put_text(out, row->module);
	put_text(out, row->file);
	put_number(out, row->line > 0 ? (double)row->line : NAN);
}

static void put_row(FILE *out, const char *source, struct table_row row)
{
	struct point partial;
	if (!row.point)
		partial = partial_point(&row);
	const struct point *point = row.point ?: &partial;
	const struct array *array = row.kind == ROW_ARRAY ? &row.result->arrays.items[row.index] : NULL;
	put_csv(out, source);
	put_choice(out, row.kind, row_kind_names);
	put_names(out, &row);
	put_number(out, row.kind == ROW_REGION ? row.part->calls : NAN);
	put_choice(out, point->bound, point_bound_names);
	put_flag(out, point->borderline);
	put_choice(out, point->limiter, point_resource_names);
	put_choice(out, point->ridge_side, point_bound_names);
	put_counts(out, point);
	put_number(out, point->intensity);
	put_number(out, point->core_intensity);
	put_number(out, point->gflops);
	put_number(out, point->roof_gflops);
	put_number(out, point->peak_gflops);
	put_number(out, point->fraction_of_roof);
	put_flag(out, point->intensity_at_least);
	put_flag(out, row.result->incomplete);
	put_flag(out, point->intensity_at_most);
	put_integer_work(out, point);
	put_first_cause(out, &point->counts);
	put_number(out, array ? array->size : NAN);
	put_number(out, array ? array_times_moved(array) : NAN);
	fputc('\n', out);
}

void report_csv(FILE *out, const struct result *result, const char *source)
{
	static const enum row_kind kinds[] = {ROW_TOTAL, ROW_FUNCTION, ROW_REGION, ROW_NODE,
					      ROW_ARRAY, ROW_THREAD,   ROW_CALLER, ROW_LINE};
	for (const enum row_kind *kind = kinds; kind < kinds + ARRAY_LENGTH(kinds); kind++) {
		for (size_t i = 0; i < row_count(result, *kind); i++) {
			struct table_row row = row_at(result, *kind, i);
			put_row(out, source, row);
			for (size_t loop = 0; *kind == ROW_FUNCTION && loop < row.part->loops.count; loop++)
				put_row(out, source, row_of_loop(&row, loop));
		}
	}
}

static void start_machine_row(FILE *out, const char *source, const char *kind, int threads)
{
	put_csv(out, source);
	fprintf(out, ",%s,%d", kind, threads);
}

static void end_machine_row(FILE *out, double intensity, double gflops, double gb_per_s, double roof_gflops)
{
	put_number(out, intensity);
	put_number(out, gflops);
	put_number(out, gb_per_s);
	put_number(out, roof_gflops);
	fputs(",\n", out);
}

static void put_integer_roof(FILE *out, const struct integer_roof *roof, const char *source)
{
	start_machine_row(out, source, "integer", roof->threads);
	fprintf(out, ",%s,%d,,,,,,,", roof_element_names[roof->element], roof_width_bits[roof->width]);
	put_number(out, roof->gops);
	fputc('\n', out);
}

void report_machine_csv(FILE *out, const struct machine_file *machine, const char *source)
{
	const struct roofs *roofs = &machine->roofs;
	for (size_t i = 0; i < roofs->compute_count; i++) {
		const struct compute_roof *roof = &roofs->compute[i];
		start_machine_row(out, source, "compute", roof->threads);
		fprintf(out, ",%s,%d,%s,,", roof_precision_names[roof->precision],
			roof_width_bits[roof->width], roof_mix_names[roof->mix]);
		end_machine_row(out, NAN, roof->gflops, NAN, NAN);
	}
	for (size_t i = 0; i < roofs->integer_count; i++)
		put_integer_roof(out, &roofs->integer[i], source);
	for (size_t i = 0; i < roofs->memory_count; i++) {
		const struct memory_roof *roof = &roofs->memory[i];
		start_machine_row(out, source, "memory", roof->threads);
		fprintf(out, ",,,,%s,%s", roof_level_names[roof->level], roof_access_names[roof->access]);
		end_machine_row(out, NAN, NAN, roof->gb_per_s, NAN);
	}
	for (size_t i = 0; i < machine->sweep.count; i++) {
		const struct sweep_point *point = &machine->sweep.points[i];
		start_machine_row(out, source, "sweep", point->threads);
		fputs(",fp64,,mul,dram,", out);
		end_machine_row(out, point->intensity, point->gflops, point->gb_per_s, point->roof_gflops);
	}
	if (!isnan(machine->intensity)) {
		start_machine_row(out, source, "limit", roofs_most_threads(roofs));
		fputs(",,,,dram,", out);
		end_machine_row(out, machine->intensity, NAN, NAN, machine_file_attainable(machine).gflops);
	}
}
