// How `rlprof PROGRAM` differs when MPI or Slurm starts it as one rank of several.
#pragma once

#include "cli/run_options.h"
#include "machine/machine.h"

// Refuses what cannot work, gives each rank files of its own, and keeps all ranks but the first from printing
// a report. Returns -1 after a message.
int rank_prepare(struct run_options *options);

// Like machine_open(), but a rank's machine is the CPUs of all the ranks on its node, so that its result has
// the roofs that the job needs.
struct machine *rank_open_machine(bool quiet);

// The thread count whose roofs to have before the program starts.
int rank_first_threads(void);

// The caches that are left to a rank by the others on its node.
struct cache_sizes rank_share_of_caches(const struct machine *machine);

// Records the result's place in its job, and leaves out of a rank's what is too slight to merge.
void rank_describe(struct result *result);

// Says so if rank_prepare() put the rank into the names of outputs.
void rank_note_file_names(const struct reports *reports, struct result *result);

// Prints one line for a rank that has no other output.
void rank_print_line(const struct run_options *options, const struct result *result);
