// Numbers as people read them. A figure is returned by value, for use within one expression:
// printf("%s", figure(x).text).
#pragma once

#include <stdbool.h>

struct figure {
	char text[32];
};

struct figure figure_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Three significant digits, or the whole number: "0.0312", "24.3", "1280", "2.81 million".
struct figure figure(double value);

// For a figure of the model, which is good to two digits: "3", "1.5", "8200".
struct figure figure_roughly(double value);

// For tables, where tiny figures are only noise: "<0.001", "<0.1", ">10000". An intensity is empty if it is
// unknown, and has a sign if it is only a limit.
struct figure figure_in_table(double value);
struct figure figure_bandwidth(double gb_per_s);
struct figure figure_intensity(double intensity, bool at_least, bool at_most);

// "87%", "0.4%", "<0.1%".
struct figure figure_percent(double share);

// With a decimal prefix: "29.4 GB", "1.80 GFlop".
struct figure figure_with_unit(double value, const char *unit);
struct figure figure_bytes(double bytes);

struct figure figure_seconds(double seconds);

// "0.5 CPUs", "1 CPU".
struct figure figure_cpus(double cpus);

// As --cache takes it: "32K", "1280K", "32M".
struct figure figure_cache_size(double bytes);

// What goes before a number that is only a limit: "at least ", "at most " or nothing.
const char *figure_limit_words(bool at_least, bool at_most);
