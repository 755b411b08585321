#include "gate/gate.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"
#include "words/append.h"

static const char *const blanks = " \t\r\n";

struct parser {
	const char *at;
	struct gate *gate;
	char *problem;
};

// Returns false, for the caller to pass on.
__attribute__((format(printf, 2, 3))) static bool refuse(struct parser *parser, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	parser->problem = xvasprintf(format, arguments);
	va_end(arguments);
	return false;
}

static bool is_word_letter(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

// Moves past `token` if it comes next, in any letter case, and not as the start of a longer word.
static bool take(struct parser *parser, const char *token)
{
	const char *start = parser->at + strspn(parser->at, blanks);
	size_t length = strlen(token);
	if (strncasecmp(start, token, length) != 0 ||
	    (is_word_letter(token[length - 1]) && is_word_letter(start[length])))
		return false;
	parser->at = start + length;
	return true;
}

// The caller frees the word, which may be empty.
static char *take_word(struct parser *parser)
{
	const char *start = parser->at += strspn(parser->at, blanks);
	while (is_word_letter(*parser->at) || *parser->at == '.')
		parser->at++;
	return xasprintf("%.*s", (int)(parser->at - start), start);
}

static char *trimmed(const char *start, const char *end)
{
	while (start < end && strchr(blanks, *start))
		start++;
	while (start < end && strchr(blanks, end[-1]))
		end--;
	return xasprintf("%.*s", (int)(end - start), start);
}

static bool parse_metric(struct parser *parser)
{
	char *word = take_word(parser);
	parser->gate->metric = metric_find(word);
	if (!parser->gate->metric && metric_nearest(word))
		refuse(parser, "'%s' is not a metric; did you mean %s?", word, metric_nearest(word)->name);
	else if (!parser->gate->metric)
		refuse(parser,
		       "'%s' is not a metric; begin with one such as flops, dram_bytes, intensity, "
		       "gflops or bound",
		       word);
	free(word);
	return parser->gate->metric != NULL;
}

// A C++ name has brackets of its own.
static bool parse_part(struct parser *parser)
{
	if (!take(parser, "("))
		return true;
	const char *start = parser->at;
	for (int depth = 1; depth > 0; parser->at++) {
		if (!*parser->at)
			return refuse(parser, "a bracket is not closed; write ? for a lone one in a name");
		depth += (*parser->at == '(') - (*parser->at == ')');
	}
	parser->gate->part = trimmed(start, parser->at - 1);
	return *parser->gate->part ||
	       refuse(parser, "the brackets are empty; name a function or region, or drop them");
}

static bool parse_relation(struct parser *parser)
{
	static const struct {
		const char *sign;
		unsigned relation;
	} signs[] = {
		{"<=", PASS_BELOW | PASS_EQUAL},
		{">=", PASS_ABOVE | PASS_EQUAL},
		{"\u2264", PASS_BELOW | PASS_EQUAL},
		{"\u2265", PASS_ABOVE | PASS_EQUAL},
		{"!=", PASS_BELOW | PASS_ABOVE},
		{"==", PASS_EQUAL},
		{"=", PASS_EQUAL},
		{"<", PASS_BELOW},
		{">", PASS_ABOVE},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(signs); i++) {
		if (take(parser, signs[i].sign)) {
			parser->gate->relation = signs[i].relation;
			return true;
		}
	}
	return refuse(parser, "it has no comparison; write <, <=, >, >=, == or != and a limit, with "
			      "quotes around the gate in a shell");
}

static bool parse_verdict(struct parser *parser)
{
	struct gate *gate = parser->gate;
	const struct metric *metric = gate->metric;
	if (gate->relation != PASS_EQUAL && gate->relation != (PASS_BELOW | PASS_ABOVE))
		return refuse(parser, "%s is not a number; compare it with == or !=", metric->name);
	gate->uses_baseline = take(parser, "baseline");
	if (gate->uses_baseline)
		return true;
	for (int i = 0; i < metric->verdict_count; i++) {
		if (take(parser, metric->verdicts[i])) {
			gate->offset = i;
			return true;
		}
	}
	char *choices = NULL;
	for (int i = 0; i < metric->verdict_count; i++)
		append(&choices, "%s, ", metric->verdicts[i]);
	refuse(parser, "that is no value of %s; choose %sor baseline", metric->name, choices);
	free(choices);
	return false;
}

static bool parse_number(struct parser *parser, double *number)
{
	parser->at += strspn(parser->at, blanks);
	// strtod() alone would take signs, "nan" and hexadecimal too.
	size_t longest = strspn(parser->at, "0123456789.eE+-");
	char *end;
	*number = strtod(parser->at, &end);
	if (end == parser->at || end > parser->at + longest || strchr("+-", *parser->at) ||
	    !isfinite(*number))
		return refuse(parser, "a number is missing; write a limit such as 5, 1.5e9, 2 GB or "
				      "baseline + 5%%");
	parser->at = end;
	return *end != ',' || refuse(parser, "a comma follows the number; write decimals with a point, "
					     "thousands without a mark, and each gate by itself");
}

// Returns what the unit that comes next multiplies by, or 1 if this metric has no such unit.
static double take_unit(struct parser *parser)
{
	// clang-format off
	static const struct {
		enum unit unit;
		const char *name;
		double size;
	} units[] = {
		{UNIT_SHARE, "%", 0.01},
		{UNIT_SECONDS, "s", 1}, {UNIT_SECONDS, "ms", 1e-3}, {UNIT_SECONDS, "us", 1e-6},
		{UNIT_FLOPS, "k", 1e3}, {UNIT_FLOPS, "M", 1e6}, {UNIT_FLOPS, "G", 1e9}, {UNIT_FLOPS, "T", 1e12},
		{UNIT_FLOPS, "Flop", 1}, {UNIT_FLOPS, "kFlop", 1e3}, {UNIT_FLOPS, "MFlop", 1e6},
		{UNIT_FLOPS, "GFlop", 1e9}, {UNIT_FLOPS, "TFlop", 1e12},
		{UNIT_OPS, "k", 1e3}, {UNIT_OPS, "M", 1e6}, {UNIT_OPS, "G", 1e9}, {UNIT_OPS, "T", 1e12},
		{UNIT_OPS, "Op", 1}, {UNIT_OPS, "kOp", 1e3}, {UNIT_OPS, "MOp", 1e6},
		{UNIT_OPS, "GOp", 1e9}, {UNIT_OPS, "TOp", 1e12},
		{UNIT_INSTRUCTIONS, "k", 1e3}, {UNIT_INSTRUCTIONS, "M", 1e6},
		{UNIT_INSTRUCTIONS, "G", 1e9}, {UNIT_INSTRUCTIONS, "T", 1e12},
		{UNIT_INSTRUCTIONS, "Instr", 1}, {UNIT_INSTRUCTIONS, "kInstr", 1e3}, {UNIT_INSTRUCTIONS, "MInstr", 1e6},
		{UNIT_INSTRUCTIONS, "GInstr", 1e9}, {UNIT_INSTRUCTIONS, "TInstr", 1e12},
		{UNIT_BYTES, "k", 1e3}, {UNIT_BYTES, "M", 1e6}, {UNIT_BYTES, "G", 1e9}, {UNIT_BYTES, "T", 1e12},
		{UNIT_BYTES, "B", 1}, {UNIT_BYTES, "kB", 1e3}, {UNIT_BYTES, "MB", 1e6},
		{UNIT_BYTES, "GB", 1e9}, {UNIT_BYTES, "TB", 1e12},
		{UNIT_BYTES, "KiB", 0x1p10}, {UNIT_BYTES, "MiB", 0x1p20}, {UNIT_BYTES, "GiB", 0x1p30},
		{UNIT_BYTES, "TiB", 0x1p40},
	};
	// clang-format on
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		if (units[i].unit == parser->gate->metric->unit && take(parser, units[i].name))
			return units[i].size;
	return 1;
}

// What may follow "baseline": "* 1.1", and then any of "+ 5%" and "- 2 GB".
static bool parse_margins(struct parser *parser)
{
	struct gate *gate = parser->gate;
	gate->uses_baseline = true;
	double number;
	if (take(parser, "*")) {
		if (!parse_number(parser, &number))
			return false;
		gate->factor *= number;
	}
	for (int sign; (sign = take(parser, "+") ? 1 : take(parser, "-") ? -1 : 0);) {
		if (!parse_number(parser, &number))
			return false;
		if (take(parser, "%"))
			gate->factor += sign * number / 100;
		else
			gate->offset += sign * number * take_unit(parser);
	}
	return gate->factor > 0 || refuse(parser, "nothing is left of the baseline; give a smaller margin");
}

static bool parse_limit(struct parser *parser)
{
	struct gate *gate = parser->gate;
	if (take(parser, "baseline"))
		return parse_margins(parser);
	double number;
	if (!parse_number(parser, &number))
		return false;
	if (!take(parser, "*")) {
		gate->offset = number * take_unit(parser);
		return true;
	}
	gate->factor = number;
	return take(parser, "baseline")
		       ? parse_margins(parser)
		       : refuse(parser, "only 'baseline' can be multiplied; write one number");
}

static const char *unit_advice(enum unit unit)
{
	switch (unit) {
	case UNIT_FLOPS:
		return "write one such as MFlop or GFlop";
	case UNIT_OPS:
		return "write one such as MOp or GOp";
	case UNIT_INSTRUCTIONS:
		return "write one such as MInstr or GInstr";
	case UNIT_BYTES:
		return "write one such as MB, GB or GiB";
	case UNIT_SECONDS:
		return "write s, ms or us";
	default:
		return "drop it";
	}
}

static bool parse_end(struct parser *parser)
{
	const struct gate *gate = parser->gate;
	const char *rest = parser->at + strspn(parser->at, blanks);
	if (*rest == '%')
		return refuse(parser, "a percentage of %s needs a baseline; write 'baseline + 5%%'",
			      gate->metric->name);
	if (strncmp(rest, "\u00a0", 2) == 0)
		return refuse(parser, "it holds a no-break space; type a plain one in its place");
	if (*rest && (*rest != '#' || rest[strcspn(rest, "\r\n")]))
		return refuse(parser, "'%s' is no unit of %s; %s, and give each gate by itself", rest,
			      gate->metric->name, unit_advice(gate->metric->unit));
	return isfinite(gate->factor + gate->offset) ||
	       refuse(parser, "the limit is too large; give a smaller one");
}

char *gate_parse(const char *text, struct gate *gate)
{
	*gate = (struct gate){.factor = 1};
	struct parser parser = {.at = text, .gate = gate};
	if (parse_metric(&parser) && parse_part(&parser) && parse_relation(&parser) &&
	    (gate->metric->unit == UNIT_VERDICT ? parse_verdict(&parser) : parse_limit(&parser)) &&
	    parse_end(&parser))
		gate->text = trimmed(text, parser.at);
	else
		gate_release(gate);
	return parser.problem;
}

void gate_release(struct gate *gate)
{
	free(gate->text);
	free(gate->part);
	*gate = (struct gate){0};
}
