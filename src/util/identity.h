// Where this process runs.
#pragma once

const char *host_name(void);

// The rank that MPI or Slurm gave this process, or -1 outside a job.
int job_rank(void);
