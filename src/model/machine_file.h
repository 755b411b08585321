// All that `rlprof machine` and `rlprof model` show and save.
#pragma once

#include "model/roofs.h"
#include "model/sweep.h"

struct machine_file {
	struct roofs roofs;
	struct sweep sweep; // from --sweep
	double intensity;   // from `rlprof model --intensity`; else NAN
};

// What the roofs allow a program of the file's intensity. Without one, `gflops` is NAN and `bound` NULL.
struct attainable {
	double gflops, peak_gflops, gb_per_s;
	const char *bound;
};

struct attainable machine_file_attainable(const struct machine_file *file);

json_t *machine_file_to_json(const struct machine_file *file);
// Fills in `file` and returns NULL, or leaves it empty and returns what is wrong, for the caller to free.
char *machine_file_from_json(const json_t *json, struct machine_file *file);
void machine_file_release(struct machine_file *file);
