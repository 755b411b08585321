#include "words/figure.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/util.h"

struct figure figure_printf(const char *format, ...)
{
	struct figure result;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

// Whether `value` reaches a power of ten once it is rounded to three digits.
static int rounds_up_to(double value, double power)
{
	return value >= 0.9995 * power;
}

// Divides a value from a million on by the number whose name it returns.
static const char *scale_to_word(double *value)
{
	static const char *const words[] = {" million", " billion", " trillion", " quadrillion"};
	if (*value < 1e6)
		return "";
	size_t word = 0;
	for (*value /= 1e6; rounds_up_to(*value, 1000) && word + 1 < ARRAY_LENGTH(words); word++)
		*value /= 1000;
	return words[word];
}

struct figure figure(double value)
{
	if (!isfinite(value))
		return figure_printf("unknown");
	if (value == 0)
		return figure_printf("0");
	if (value < 0 || value >= 1e18)
		return figure_printf("%.2e", value);
	if (value < 1e-9)
		return figure_printf("nearly 0");
	const char *word = scale_to_word(&value);
	int decimals = 0;
	while (!rounds_up_to(value * pow(10, decimals), 100))
		decimals++;
	return figure_printf("%.*f%s", decimals, value, word);
}

struct figure figure_roughly(double value)
{
	if (value > 0 && value < 0.001)
		return figure(value);
	if (!(value >= 10 && isfinite(value)))
		return figure_printf("%.2g", value);
	double unit = pow(10, floor(log10(value)) - 1), rounded = round(value / unit) * unit;
	const char *word = scale_to_word(&rounded);
	return figure_printf("%g%s", rounded, word);
}

// Integer code does a stray flop or two, and code that stays in cache has a stray miss.
struct figure figure_in_table(double value)
{
	return value > 0 && value < 0.001 ? figure_printf("<0.001") : figure(value);
}

struct figure figure_bandwidth(double gb_per_s)
{
	return gb_per_s > 0 && gb_per_s < 0.1 ? figure_printf("<0.1") : figure(gb_per_s);
}

struct figure figure_intensity(double intensity, bool at_least, bool at_most)
{
	// Beyond this the bytes are few and uncertain, and the exact figure tells nothing.
	if (intensity > 10000 && !at_most)
		return figure_printf(">10000");
	if (!isfinite(intensity))
		return (struct figure){""};
	if (intensity < 0.001 || !(at_least || at_most))
		return figure_in_table(intensity);
	return figure_printf("%c%s", at_least ? '>' : '<', figure(intensity).text);
}

struct figure figure_percent(double share)
{
	if (share > 0 && share < 0.001)
		return figure_printf("<0.1%%");
	return figure_printf("%.*f%%", share > 0 && share < 0.0095, 100 * share);
}

struct figure figure_with_unit(double value, const char *unit)
{
	static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
	if (value < 1000 && value == trunc(value))
		return figure_printf("%.0f %s", value, unit);
	size_t prefix = 0;
	for (; rounds_up_to(value, 1000) && prefix + 1 < ARRAY_LENGTH(prefixes); prefix++)
		value /= 1000;
	return figure_printf("%s %s%s", figure(value).text, prefixes[prefix], unit);
}

struct figure figure_bytes(double bytes)
{
	return figure_with_unit(round(bytes), "B");
}

struct figure figure_seconds(double seconds)
{
	if (rounds_up_to(seconds, 0.1))
		return figure_printf("%s s", figure(seconds).text);
	return figure_printf("%s ms", figure(seconds * 1e3).text);
}

struct figure figure_cpus(double cpus)
{
	return figure_printf("%.4g CPU%s", cpus, cpus == 1 ? "" : "s");
}

struct figure figure_cache_size(double bytes)
{
	if (bytes > 0 && fmod(bytes, 1 << 20) == 0)
		return figure_printf("%.0fM", bytes / (1 << 20));
	if (bytes > 0 && fmod(bytes, 1 << 10) == 0)
		return figure_printf("%.0fK", bytes / (1 << 10));
	return figure_printf("%.0f", bytes);
}

const char *figure_limit_words(bool at_least, bool at_most)
{
	if (at_least)
		return "at least ";
	return at_most ? "at most " : "";
}
