// A machine's roofs as data, and the roof that matches a piece of work. NAN means "no such roof".
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "model/core.h"
#include "model/counts.h"
#include "model/kinds.h"

// The paired mixes keep adders busy beside the multipliers, where a core has both.
enum mix { MIX_ADD, MIX_MUL, MIX_FMA, MIX_FMA_ADD, MIX_DIV, MIX_MUL_ADD, MIX_COUNT };

enum access { ACCESS_READ, ACCESS_COPY, ACCESS_TRIAD, ACCESS_UPDATE, ACCESS_NONTEMPORAL, ACCESS_COUNT };

// `spread` is how far the best samples were apart, as a share of the roof.
struct compute_roof {
	int threads;
	enum precision precision;
	enum width width;
	enum mix mix;
	double gflops, spread;
};

// The best that any vector instructions do on such integers.
struct integer_roof {
	int threads;
	enum element element;
	enum width width;
	double gops, spread;
};

struct memory_roof {
	int threads;
	enum level level;
	enum access access;
	double gb_per_s, spread;
	double working_set; // bytes, of all threads together
};

// The circumstances in which the roofs of one thread count were measured.
struct roof_conditions {
	int threads, cores;
	double ghz;             // the mean over the cores, under load
	double flops_per_cycle; // of one core in theory, in fp64
	double measured_at;     // seconds since 1970
	bool busy;              // other work competed, so the roofs may be low
	bool cramped;           // memory was too scarce to overflow the caches, so DRAM roofs may be high
	int measurements;       // of which the roofs are the best
};

// All zeros is a valid machine with no roofs.
struct roofs {
	char *cpu;
	bool on_paper; // from `rlprof model`: its peak holds for all arithmetic, its bandwidth for all access
	struct cache_sizes caches; // as the system reports them
	double usable_last_cache;  // bytes that were seen to fit, if far fewer than reported; else 0
	struct core core;
	struct compute_roof *compute;
	struct integer_roof *integer;
	struct memory_roof *memory;
	struct roof_conditions *conditions;
	size_t compute_count, integer_count, memory_count, conditions_count;
};

// These replace the entry of the same kind and thread count, if there is one.
void roofs_set_compute(struct roofs *roofs, struct compute_roof roof);
void roofs_set_integer(struct roofs *roofs, struct integer_roof roof);
void roofs_set_memory(struct roofs *roofs, struct memory_roof roof);
void roofs_set_conditions(struct roofs *roofs, struct roof_conditions conditions);

// Removes all roofs of one thread count.
void roofs_remove(struct roofs *roofs, int threads);

// The entry for exactly this kind and thread count, or NULL.
const struct compute_roof *roofs_find_compute(const struct roofs *roofs, int threads,
					      enum precision precision, enum width width, enum mix mix);
const struct integer_roof *roofs_find_integer(const struct roofs *roofs, int threads, enum element element,
					      enum width width);
const struct memory_roof *roofs_find_memory(const struct roofs *roofs, int threads, enum level level,
					    enum access access);
const struct roof_conditions *roofs_find_conditions(const struct roofs *roofs, int threads);

// Clock x cores x flops per cycle.
double roofs_theoretical_gflops(const struct roof_conditions *conditions);

// A machine with these cores and this DRAM bandwidth, all of which one thread can use. `gb_per_s` may be NAN.
struct roofs roofs_on_paper(double ghz, int cores, double flops_per_cycle, double gb_per_s);

struct roofs roofs_copy(const struct roofs *roofs);
void roofs_release(struct roofs *roofs);

// The look-ups below take any thread count. One that was not measured gets the most that its measured
// neighbours allow; one above the largest gets the largest's roofs.
int roofs_least_threads(const struct roofs *roofs);
int roofs_most_threads(const struct roofs *roofs);
double roofs_gflops(const struct roofs *roofs, int threads, enum precision precision, enum width width,
		    enum mix mix);
double roofs_gb_per_s(const struct roofs *roofs, int threads, enum level level, enum access access);

// The best of any mix.
double roofs_gflops_of_width(const struct roofs *roofs, int threads, enum precision precision,
			     enum width width);
// The best of any width and mix, and of any access.
double roofs_peak_gflops(const struct roofs *roofs, int threads, enum precision precision);
double roofs_peak_gb_per_s(const struct roofs *roofs, int threads, enum level level);

// The roof for the arithmetic of `counts`, by as much as is known of its precisions, widths and
// operations. NAN without flops, or when most of them are of a kind that has no roof.
double roofs_matching_gflops(const struct roofs *roofs, int threads, const struct counts *counts);

// For integer operations: of one kind, the best of any width, and for the work of `counts`. The last is NAN
// without such work, or when most of it has no roof.
double roofs_int_gops(const struct roofs *roofs, int threads, enum element element, enum width width);
double roofs_peak_int_gops(const struct roofs *roofs, int threads, enum element element);
double roofs_matching_int_gops(const struct roofs *roofs, int threads, const struct counts *counts);

// The roof of a level for the mix of reads and writes that `counts` has there; the level's peak if the mix
// is unknown.
double roofs_matching_gb_per_s(const struct roofs *roofs, int threads, enum level level,
			       const struct counts *counts);

// The names in files and reports: "fp64", "fma+add", "dram", "triad".
extern const char *const roof_precision_names[PRECISION_COUNT];
extern const char *const roof_element_names[ELEMENT_COUNT];
extern const char *const roof_mix_names[MIX_COUNT];
extern const char *const roof_level_names[LEVEL_COUNT];
extern const char *const roof_access_names[ACCESS_COUNT];
extern const int roof_width_bits[WIDTH_COUNT]; // 0 is scalar

// A machine file's object, which is also a result's "machine". The caller owns the reference.
json_t *roofs_to_json(const struct roofs *roofs);

// Fills in `roofs` and returns NULL, or leaves it empty and returns what is wrong, for the caller to free.
char *roofs_from_json(const json_t *json, struct roofs *roofs);
