// Has the kernel sample a program by the clock and by its counters' overflows, and reads those samples in
// order.
//
// The counters of the total follow each thread across CPUs, and Linux gives such events no buffer. So samples
// come from events of their own, one on each CPU. They take turns on the counters that the total leaves free.
#pragma once

#include "pmu/counters.h"
#include "pmu/processes.h"
#include "pmu/ring.h"

// A stream is the samples of one event. Those of counters follow the clock's.
enum { CLOCK_STREAM = 0, MOST_STREAMS = 16 };
// This is no multiple of the kernel's tick, so that the two do not keep in step.
enum { CLOCK_PERIOD_NS = 7993000 };

struct sample {
	size_t stream;
	double weight; // the events that it stands for, or the clock's nanoseconds
	struct sampled_place place;
};

struct sampled_cpu {
	struct ring ring;
	int number;
	int ring_fd, fds[MOST_STREAMS]; // -1 for none
	uint64_t ids[MOST_STREAMS];
};

// Starts as all zeros.
struct sampler {
	const struct counter *counters[MOST_STREAMS]; // by stream; NULL for the clock's
	size_t stream_count;
	struct sampled_cpu *cpus;
	size_t cpu_count;
	struct rlimit descriptor_limit;
	struct processes processes;
	double lost_records;
};

// For a child that has yet to exec. Sampling starts at that exec, or with `is_delayed` at sampler_begin().
// Returns -1 with errno set if not even the clock can be sampled.
int sampler_open(struct sampler *sampler, pid_t child, bool is_delayed);
// Adds a stream for each of the first few counters of flops and DRAM bytes. They must outlast the sampler.
// One that the kernel refuses has no samples. The PMU has room for `at_once` of them.
void sampler_add_counters(struct sampler *sampler, const struct counters *counters, int at_once, pid_t child,
			  bool is_delayed);
void sampler_begin(struct sampler *sampler);

// Returns the samples since the last call, for the caller to free. A forked copy of rlprof has no buffers.
struct sample *sampler_drain(struct sampler *sampler, size_t *count);
// What a stream's events have counted, which is what the weights of its samples should add up to.
double sampler_count(const struct sampler *sampler, size_t stream);
void sampler_release(struct sampler *sampler);
