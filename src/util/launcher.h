// What MPI or Slurm told this process of its place in a job.
#pragma once

#include <hwloc/bitmap.h>
#include <stdbool.h>

// Each is -1 outside a job, or where the launcher does not say.
int job_rank(void);
int job_size(void);
int job_rank_on_node(void);
int job_ranks_on_node(void);

// The same for all ranks of one launch, or NULL. The caller frees it.
char *job_id(void);

// Whether the launcher has set this process up to join MPI, which a rank can do only once.
bool job_uses_mpi(void);

// The CPUs of the process that started this node's ranks, from which it gave each its own. NULL if they are
// unknown. The caller frees them.
hwloc_bitmap_t job_launcher_cpus(void);

// One node's entry in a list such as "4(x2),3", or -1.
int slurm_tasks_on_node(const char *list, int node);
