#include "report/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/util.h"
#include "words/columns.h"
#include "words/figure.h"
#include "words/units.h"

enum { MOST_COLUMNS = 80, FEWEST_COLUMNS = 60, ROWS = 12, AXIS_WIDTH = 9, KEY_WIDTH = 28 };
// A Braille character has this many dots.
enum { DOTS_ACROSS = 2, DOTS_DOWN = 4 };

static const char plain[] = "", dim[] = "\033[2m", bold[] = "\033[1m", blue[] = "\033[1;36m",
		  orange[] = "\033[1;33m";

struct screen_cell {
	unsigned char dots; // of lines, in Braille's order
	char character;     // for lines without UTF-8, or a marker
	bool is_marker;
	const char *style;
};

struct key_row {
	char symbol;
	const char *style;
	char *text;
};

struct screen {
	const struct chart *chart;
	struct terminal terminal;
	int width;
	struct screen_cell cells[ROWS][MOST_COLUMNS];
	struct key_row key[ROWS];
	int key_rows;
};

static bool locale_is_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
	if (!locale)
		return false;
	bool utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
	freelocale(locale);
	return utf8;
}

struct terminal terminal_at(int fd)
{
	const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");
	struct winsize size;
	bool has_size = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
	return (struct terminal){
		.columns = has_size && size.ws_col < MOST_COLUMNS ? size.ws_col : MOST_COLUMNS,
		.colour = isatty(fd) && !(no_colour && *no_colour) && type && strcmp(type, "dumb") != 0,
		.utf8 = locale_is_utf8()};
}

static int step_of(double position, int steps)
{
	return (int)fmin(fmax(position * steps, 0), steps - 1);
}

static int column_of(const struct screen *screen, double intensity)
{
	return step_of(axis_position(screen->chart->intensity, intensity), screen->width);
}

// Counted from the top, in dots.
static int depth_of(const struct screen *screen, double gflops)
{
	return step_of(1 - axis_position(screen->chart->gflops, gflops), ROWS * DOTS_DOWN);
}

static void draw_line(struct screen *screen, const struct chart_line *line, const char *style)
{
	static const unsigned char bits[DOTS_DOWN][DOTS_ACROSS] = {
		{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
	struct value_range axis = screen->chart->intensity, extent = chart_line_extent(screen->chart, line);
	int steps = screen->width * DOTS_ACROSS;
	bool sparse = style == dim;
	for (int x = 0; x < steps; x += sparse ? 2 * DOTS_ACROSS : screen->terminal.utf8 ? 1 : DOTS_ACROSS) {
		double intensity = axis.low * pow(axis.high / axis.low, (x + 0.5) / steps);
		if (intensity < extent.low || intensity > extent.high)
			continue;
		int depth = depth_of(screen, chart_line_gflops(line, intensity));
		struct screen_cell *cell = &screen->cells[depth / DOTS_DOWN][x / DOTS_ACROSS];
		cell->dots |= bits[depth % DOTS_DOWN][x % DOTS_ACROSS];
		cell->character = sparse ? '.' : (line->slopes ? "'-._" : "---_")[depth % DOTS_DOWN];
		cell->style = style;
	}
}

// Where another marker has the cell, takes one beside it.
static void draw_marker(struct screen *screen, double intensity, double gflops, char symbol,
			const char *style)
{
	static const int nudges[] = {0, 1, -1, 2, -2};
	struct screen_cell *row = screen->cells[depth_of(screen, gflops) / DOTS_DOWN];
	for (size_t i = 0; i < ARRAY_LENGTH(nudges); i++) {
		int column = column_of(screen, intensity) + nudges[i];
		if (column >= 0 && column < screen->width && !row[column].is_marker) {
			row[column] = (struct screen_cell){0, symbol, true, style};
			return;
		}
	}
}

// `detail` is taken over, and may be NULL.
static void add_key_row(struct screen *screen, char symbol, const char *style, const char *name, char *detail)
{
	int room = KEY_WIDTH - (int)strlen("  1 ") - (detail ? 1 + (int)strlen(detail) : 0);
	if (screen->key_rows < ROWS && room > 3) {
		char *ascii = xstrdup(name);
		for (char *at = ascii; *at && !screen->terminal.utf8; at++)
			*at = (unsigned char)*at < 0x80 ? *at : '?';
		char *shown = shorten(ascii, room, CUT_MIDDLE);
		screen->key[screen->key_rows++] = (struct key_row){
			symbol, style, xasprintf("%s%s%s", shown, detail ? " " : "", detail ? detail : "")};
		free(shown);
		free(ascii);
	}
	free(detail);
}

// The first roofline and its peak. Ceilings would only blur so coarse a picture.
static void draw_roofs(struct screen *screen)
{
	const struct chart *chart = screen->chart;
	for (int i = (int)chart->line_count - 1; i >= 0; i--) {
		const struct chart_line *line = &chart->lines[i];
		if (line->rank == LINE_CEILING || line->series != chart->lines[0].series)
			continue;
		draw_line(screen, line, line->rank == LINE_ROOF ? plain : dim);
		bool is_peak = line->rank == LINE_PEAK;
		add_key_row(screen,
			    line->slopes ? '/'
			    : is_peak    ? '.'
					 : '-',
			    is_peak ? dim : plain,
			    line->slopes ? level_titles[chart->level]
			    : is_peak    ? "peak"
					 : "roof",
			    xasprintf("%s %s", figure(line->rate).text,
				      line->slopes ? "GB/s" : units_of(screen->chart->arithmetic).rate));
	}
}

static const char *style_of(const struct dot *dot)
{
	enum bound bound = dot->row.kind != ROW_TOTAL ? dot->row.point->bound : BOUND_UNKNOWN;
	return bound == BOUND_MEMORY ? blue : bound == BOUND_COMPUTE ? orange : bold;
}

static void draw_dots(struct screen *screen)
{
	const struct chart *chart = screen->chart;
	char next_function = '1', next_region = 'a';
	for (const struct dot *dot = chart->dots; dot < chart->dots + chart->dot_count; dot++) {
		if (!dot->major || screen->key_rows == ROWS)
			continue;
		enum row_kind kind = dot->row.kind;
		char symbol = kind == ROW_FUNCTION ? next_function++
			      : kind == ROW_REGION ? next_region++
						   : '*';
		draw_marker(screen, dot->intensity, dot->gflops, symbol, style_of(dot));
		bool shows_speed = dot->row.point && (kind == ROW_TOTAL || chart->dot_count == 1);
		add_key_row(screen, symbol, style_of(dot), dot->name,
			    shows_speed ? NULL : chart_dot_detail(chart, dot));
	}
}

static void draw_sweep(struct screen *screen)
{
	const struct chart *chart = screen->chart;
	if (chart->curve_count == 0 || chart->curves[0].series != chart->lines[0].series)
		return;
	const struct curve *curve = &chart->curves[0];
	for (size_t i = 0; i < curve->count; i++) {
		const struct sweep_point *point = &curve->points[i];
		screen->cells[depth_of(screen, point->gflops) / DOTS_DOWN]
			     [column_of(screen, point->intensity)] = (struct screen_cell){0, 'o', true, blue};
	}
	add_key_row(screen, 'o', blue, "sweep", NULL);
}

static void put_styled(FILE *out, const struct screen *screen, const char *style, const char *text)
{
	if (screen->terminal.colour && style && *style)
		fprintf(out, "%s%s\033[0m", style, text);
	else
		fputs(text, out);
}

static void put_cell(FILE *out, const struct screen *screen, struct screen_cell cell)
{
	char character[] = {cell.character ? cell.character : ' ', '\0'};
	// U+2800 plus the dots.
	char braille[] = {'\xe2', (char)(0xa0 | cell.dots >> 6), (char)(0x80 | (cell.dots & 0x3f)), '\0'};
	put_styled(out, screen, cell.style, cell.dots && screen->terminal.utf8 ? braille : character);
}

// The power of ten that falls in a row, or NAN.
static double decade_in_row(const struct screen *screen, int row)
{
	struct value_range axis = screen->chart->gflops;
	for (int decade = (int)ceil(log10(axis.low)); decade <= log10(axis.high); decade++)
		if (depth_of(screen, pow(10, decade)) / DOTS_DOWN == row)
			return pow(10, decade);
	return NAN;
}

static void put_row(FILE *out, const struct screen *screen, int row)
{
	bool utf8 = screen->terminal.utf8, has_key = row < screen->key_rows;
	double decade = decade_in_row(screen, row);
	if (isnan(decade))
		fprintf(out, "%*s %s", AXIS_WIDTH - 2, "", utf8 ? "│" : "|");
	else
		fprintf(out, "%*g %s", AXIS_WIDTH - 2, decade, utf8 ? "┤" : "+");
	int width = screen->width;
	while (!has_key && width > 0 && !screen->cells[row][width - 1].character)
		width--;
	for (int column = 0; column < width; column++)
		put_cell(out, screen, screen->cells[row][column]);
	if (has_key) {
		fputs("  ", out);
		put_styled(out, screen, screen->key[row].style, (char[]){screen->key[row].symbol, '\0'});
		fprintf(out, " %s", screen->key[row].text);
	}
	fputc('\n', out);
}

static void put_intensity_axis(FILE *out, const struct screen *screen)
{
	struct value_range axis = screen->chart->intensity;
	bool utf8 = screen->terminal.utf8, ticks[MOST_COLUMNS] = {false};
	for (int decade = (int)ceil(log10(axis.low)); decade <= log10(axis.high); decade++)
		ticks[column_of(screen, pow(10, decade))] = true;
	fprintf(out, "%*s%s", AXIS_WIDTH - 1, "", utf8 ? "└" : "+");
	for (int column = 0; column < screen->width; column++)
		fputs(ticks[column] ? (utf8 ? "┬" : "+") : (utf8 ? "─" : "-"), out);
	fprintf(out, "  %s\n", units_of(screen->chart->arithmetic).intensity);

	int written = 0;
	for (int decade = (int)ceil(log10(axis.low)); decade <= log10(axis.high); decade++) {
		char number[16];
		int length = snprintf(number, sizeof(number), "%g", pow(10, decade));
		int start = AXIS_WIDTH + column_of(screen, pow(10, decade)) - length / 2;
		if (start > written)
			written += fprintf(out, "%*s%s", start - written, "", number);
	}
	fputc('\n', out);
}

void report_terminal_plot(FILE *out, const struct chart *chart, struct terminal terminal)
{
	bool is_result = chart->subjects->items[0].result;
	if (terminal.columns < FEWEST_COLUMNS || chart->line_count == 0 ||
	    (is_result && chart->dot_count == 0))
		return;
	struct screen screen = {chart, terminal, .width = terminal.columns - AXIS_WIDTH - KEY_WIDTH};
	draw_roofs(&screen);
	draw_sweep(&screen);
	draw_dots(&screen);

	fprintf(out, "\n  %s on %d thread%s\n", units_of(chart->arithmetic).rate, chart->threads,
		chart->threads == 1 ? "" : "s");
	for (int row = 0; row < ROWS; row++)
		put_row(out, &screen, row);
	put_intensity_axis(out, &screen);
	for (int row = 0; row < screen.key_rows; row++)
		free(screen.key[row].text);
}
