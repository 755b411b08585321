// Where this process runs.
#pragma once

const char *host_name(void);

// The rank that MPI or Slurm gave this process, or -1 outside a job.
int job_rank(void);

// The CPUs that this process may run on, as in "0-3,8", or NULL if unknown. The caller frees it.
char *allowed_cpu_list(void);
