#include "report/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/cells.h"
#include "util/text.h"
#include "util/util.h"
#include "words/append.h"
#include "words/figure.h"
#include "words/units.h"

// With more nodes than this, the table shows only the slowest and the fastest.
enum { MOST_NODES_SHOWN = 8 };

static const char *plural(double count)
{
	return count == 1 ? "" : "s";
}

void describe_job(char **text, const struct result *result)
{
	const struct job *job = &result->job;
	if (job->member_count > 0) {
		double cores = 0;
		for (size_t i = 0; i < job->node_count; i++)
			cores += job->nodes[i].cores;
		append(text, "%zu ranks on %zu node%s, under the roofs of %.0f core%s", job->member_count,
		       job->node_count, plural((double)job->node_count), cores, plural(cores));
	} else if (result->rank >= 0 && job->size > 1) {
		append(text,
		       "This is one rank of %d, judged as if it ran alone. For the whole job, save each with "
		       "--json 'out.%%r.json', then run: rlprof report out.*.json",
		       job->size);
	}
}

static void append_imbalance(char **text, const struct job *job, struct imbalance imbalance, const char *what)
{
	static const double even_ratio = 1.02;
	if (!imbalance.largest)
		return;
	append(text, "%s%s ", *text ? "; " : "", what);
	const char *host = job->nodes[imbalance.largest->node].host;
	if (imbalance.ratio < even_ratio)
		append(text, "even");
	else
		append(text, "%sx the mean on rank %d%s%s", figure(imbalance.ratio).text,
		       imbalance.largest->rank, job->node_count > 1 ? " at " : "",
		       job->node_count > 1 ? host : "");
}

static bool is_mpi_library(const char *module)
{
	static const char *const prefixes[] = {"libmpi", "libopen-pal", "mca_",  "libucp",
					       "libuct", "libfabric",   "libpsm"};
	for (size_t i = 0; module && i < ARRAY_LENGTH(prefixes); i++)
		if (strncmp(basename(module), prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

// A rank that waits for another polls, so it looks as busy as the rest.
static void append_mpi_share(char **text, const struct result *result)
{
	static const double notable_share = 0.01;
	double seconds = 0;
	for (size_t i = 0; i < result->functions.count; i++)
		if (is_mpi_library(result->functions.items[i].module))
			seconds += result->functions.items[i].point.counts.seconds.value;
	double share = seconds / result->total.counts.seconds.value;
	if (*text && share >= notable_share)
		append(text, "; %s of the time is inside MPI, communicating or waiting",
		       figure_percent(share).text);
}

void describe_imbalance(char **text, const struct result *result)
{
	append_imbalance(text, &result->job, job_flop_imbalance(&result->job), "flops");
	append_imbalance(text, &result->job, job_time_imbalance(&result->job), "busy time");
	append_mpi_share(text, result);
}

static struct figure known(double value, struct figure (*format)(double))
{
	return isnan(value) ? (struct figure){"-"} : format(value);
}

static void print_node(FILE *out, const struct result *result, const struct job_node *node)
{
	struct table_row row = row_at(result, ROW_NODE, node - result->job.nodes);
	struct position position = position_on(row.point, arithmetic_of(&result->total.counts));
	char *host = text_printable(row.name);
	fprintf(out, "  %-20s %5d %5d %9s %9s %9s %7s %s\n", host, node->ranks, node->cores,
		known(position.rate, figure_in_table).text,
		known(row.point->resources[RESOURCE_DRAM].rate, figure_bandwidth).text,
		known(position.intensity, figure_in_table).text,
		known(row.point->fraction_of_roof, figure_percent).text,
		row.point->bound == BOUND_UNKNOWN ? "-" : row_bound(&row));
	free(host);
}

static int slower_first(const void *left, const void *right)
{
	const struct job_node *a = *(const struct job_node *const *)left;
	const struct job_node *b = *(const struct job_node *const *)right;
	double speed_a = fmax(position_of(&a->point).rate, 0), speed_b = fmax(position_of(&b->point).rate, 0);
	return speed_a != speed_b ? (speed_a > speed_b) - (speed_a < speed_b) : (a > b) - (a < b);
}

void print_nodes(FILE *out, const struct result *result, size_t top)
{
	size_t count = result->job.node_count, most = top ?: MOST_NODES_SHOWN;
	if (count < 2)
		return;
	const struct job_node **nodes = xcalloc(count, sizeof(struct job_node *));
	for (size_t i = 0; i < count; i++)
		nodes[i] = &result->job.nodes[i];
	qsort(nodes, count, sizeof(struct job_node *), slower_first);
	enum arithmetic_kind kind = arithmetic_of(&result->total.counts);
	fprintf(out, "\n  %-20s %5s %5s %9s %9s %9s %7s %s\n", "Node, slowest first", "Ranks", "Cores",
		units_of(kind).rate, "GB/s", units_of(kind).intensity, "Of roof", "Bound");
	for (size_t i = 0; i < count; i++) {
		if (count > most && i == (most + 1) / 2) {
			fprintf(out, "  (%zu more)\n", count - most);
			i += count - most;
		}
		if (i < count)
			print_node(out, result, nodes[i]);
	}
	free(nodes);
}

char *job_rank_line(const struct result *result)
{
	const struct point *point = &result->total;
	struct position position = position_of(point);
	struct units units = units_of_point(point);
	char *line = xasprintf("rlprof: rank %d: %s %s, ", result->rank, known(position.rate, figure).text,
			       units.rate);
	if (arithmetic_of(&point->counts) != ARITHMETIC_NONE)
		append(&line, "%s %s, ", known(position.intensity, figure).text, units.intensity);
	append(&line, "%s\n", known(point->counts.seconds.value, figure_seconds).text);
	return line;
}
