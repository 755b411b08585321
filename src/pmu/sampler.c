#include "pmu/sampler.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "pmu/affinity.h"
#include "util/util.h"

// With these, a busy CPU writes about 100 KiB between two polls. Every user may lock the largest ring on each
// CPU.
enum { COUNTER_SAMPLES_A_SECOND = 125, STACK_BYTES = 8 << 10 };
enum { MOST_RING_BYTES = 512 << 10, LEAST_RING_BYTES = 64 << 10 };

// A sample has its registers in the order of their numbers.
#ifdef __aarch64__
#define SAMPLED_REGISTERS                                                                  \
	(1ul << PERF_REG_ARM64_X29 | 1ul << PERF_REG_ARM64_LR | 1ul << PERF_REG_ARM64_SP | \
	 1ul << PERF_REG_ARM64_PC)
#define REGISTER_FIELDS fp, link, sp, pc
#else
#define SAMPLED_REGISTERS (1ul << PERF_REG_X86_BP | 1ul << PERF_REG_X86_SP | 1ul << PERF_REG_X86_IP)
#define REGISTER_FIELDS fp, sp, pc
#endif

// The layouts of perf_event_open(2), for the attributes below. Other records than samples end with a time and
// an ID.
struct perf_sample_record {
	struct perf_event_header header;
	uint64_t id;
	int32_t pid, tid;
	uint64_t time, period, abi;
	uint64_t REGISTER_FIELDS; // from here on, only with PERF_SAMPLE_REGS_ABI_64
	uint64_t stack_size;
	char stack[]; // and then how much of it is valid
};

struct perf_mapping_record {
	struct perf_event_header header;
	int32_t pid, tid;
	struct mapped_range range;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

// Of a fork or an exit. That of a change of name also starts with its `pid`.
struct perf_task_record {
	struct perf_event_header header;
	int32_t pid, parent, tid;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

static struct perf_event_attr common_attributes(uint32_t type, uint64_t config, bool is_delayed)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = SAMPLED_REGISTERS,
		.sample_stack_user = STACK_BYTES,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.disabled = true,
		.enable_on_exec = !is_delayed,
		.inherit = true,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
}

// The ring's own event counts nothing. It reports mappings and processes from the start, even before a delay.
static int open_ring(struct sampled_cpu *cpu, pid_t child, size_t size)
{
	struct perf_event_attr attributes = common_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false);
	attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = true;
	cpu->ring_fd = perf_open(&attributes, child, cpu->number, -1);
	return cpu->ring_fd < 0 ? -1 : ring_map(&cpu->ring, cpu->ring_fd, size);
}

static int open_stream(struct sampled_cpu *cpu, size_t stream, struct perf_event_attr *attributes,
		       pid_t child)
{
	int fd = cpu->fds[stream] = perf_open(attributes, child, cpu->number, -1);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &cpu->ids[stream]) < 0)
		return -1;
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring_fd);
}

static void close_cpus(struct sampler *sampler)
{
	for (struct sampled_cpu *cpu = sampler->cpus; cpu < sampler->cpus + sampler->cpu_count; cpu++) {
		for (size_t stream = 0; stream < sampler->stream_count; stream++)
			if (cpu->fds[stream] >= 0)
				perf_close(cpu->fds[stream]);
		ring_unmap(&cpu->ring);
		if (cpu->ring_fd >= 0)
			perf_close(cpu->ring_fd);
	}
	sampler->cpu_count = 0;
}

static int open_cpus(struct sampler *sampler, hwloc_const_bitmap_t allowed, pid_t child, bool is_delayed,
		     size_t ring_size)
{
	struct perf_event_attr clock =
		common_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, is_delayed);
	clock.sample_period = CLOCK_PERIOD_NS;
	for (int number = -1; (number = hwloc_bitmap_next(allowed, number)) >= 0;) {
		struct sampled_cpu *cpu = &sampler->cpus[sampler->cpu_count++];
		*cpu = (struct sampled_cpu){.number = number, .fds[CLOCK_STREAM] = -1};
		if (open_ring(cpu, child, ring_size) < 0 || open_stream(cpu, CLOCK_STREAM, &clock, child) < 0)
			return -1;
	}
	return 0;
}

int sampler_open(struct sampler *sampler, pid_t child, bool is_delayed)
{
	hwloc_bitmap_t allowed = affinity_get();
	size_t count = hwloc_bitmap_weight(allowed);
	sampler->cpus = xcalloc(count, sizeof(*sampler->cpus));
	sampler->stream_count = 1;
	sampler->descriptor_limit = descriptors_make_room(count * (MOST_STREAMS + 1));
	// The ranks of a job share one user's allowance of locked memory.
	int error = EPERM;
	for (size_t size = MOST_RING_BYTES; size >= LEAST_RING_BYTES && error == EPERM; size /= 2) {
		error = open_cpus(sampler, allowed, child, is_delayed, size) < 0 ? errno : 0;
		if (error)
			close_cpus(sampler);
	}
	hwloc_bitmap_free(allowed);
	errno = error;
	return error ? -1 : 0;
}

static bool is_sampled(const struct counter *counter)
{
	enum quantity quantity = counter->event->quantity;
	return quantity == QUANTITY_FLOPS || (quantity >= QUANTITY_DRAM_READ && quantity <= QUANTITY_DRAM);
}

// On a hybrid CPU, each kind of core refuses the events of the others.
void sampler_add_counters(struct sampler *sampler, const struct counters *counters, int at_once, pid_t child,
			  bool is_delayed)
{
	for (size_t i = 0; i < counters->count && sampler->stream_count < MOST_STREAMS; i++)
		if (is_sampled(&counters->items[i]))
			sampler->counters[sampler->stream_count++] = &counters->items[i];
	size_t running =
		sampler->stream_count - 1 < (size_t)at_once ? sampler->stream_count - 1 : (size_t)at_once;
	for (size_t stream = CLOCK_STREAM + 1; stream < sampler->stream_count; stream++) {
		const struct encoding *encoding = &sampler->counters[stream]->encoding;
		struct perf_event_attr attributes =
			common_attributes(encoding->type, encoding->config[0], is_delayed);
		attributes.config1 = encoding->config[1];
		attributes.config2 = encoding->config[2];
		attributes.freq = true;
		attributes.sample_freq = COUNTER_SAMPLES_A_SECOND / running;
		for (size_t i = 0; i < sampler->cpu_count; i++)
			open_stream(&sampler->cpus[i], stream, &attributes, child);
	}
}

void sampler_begin(struct sampler *sampler)
{
	for (const struct sampled_cpu *cpu = sampler->cpus; cpu < sampler->cpus + sampler->cpu_count; cpu++)
		for (size_t stream = 0; stream < sampler->stream_count; stream++)
			if (cpu->fds[stream] >= 0)
				perf_enable(cpu->fds[stream]);
}

// A record that is still in its ring.
struct unread {
	const struct sampled_cpu *cpu;
	uint64_t time, position;
	size_t size;
};

struct backlog {
	struct unread *items;
	size_t count;
};

// Later records wait, since another CPU may have written one before them that has not been seen.
static void list_records(struct backlog *backlog, struct sampled_cpu *cpu, uint64_t until)
{
	struct ring *ring = &cpu->ring;
	for (uint64_t head = ring_head(ring); ring->tail < head;) {
		struct perf_event_header header;
		ring_copy(ring, ring->tail, &header, sizeof(header));
		size_t time_offset = header.type == PERF_RECORD_SAMPLE
					     ? offsetof(struct perf_sample_record, time)
					     : header.size - 2 * sizeof(uint64_t);
		struct unread unread = {.cpu = cpu, .position = ring->tail, .size = header.size};
		ring_copy(ring, ring->tail + time_offset, &unread.time, sizeof(unread.time));
		if (unread.time > until)
			return;
		backlog->items = xgrow(backlog->items, backlog->count, sizeof(unread));
		backlog->items[backlog->count++] = unread;
		ring->tail += header.size;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct unread *a = left, *b = right;
	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->position > b->position) - (a->position < b->position);
}

static struct sample read_sample(struct sampler *sampler, const struct sampled_cpu *cpu,
				 const struct perf_sample_record *record)
{
	struct sample sample = {.weight = (double)record->period};
	while (sample.stream + 1 < sampler->stream_count && cpu->ids[sample.stream] != record->id)
		sample.stream++;
	if (record->abi != PERF_SAMPLE_REGS_ABI_64)
		return sample;
	struct frame_registers registers = {.pc = record->pc, .sp = record->sp, .fp = record->fp};
#ifdef __aarch64__
	registers.link = record->link;
#endif
	struct stack_copy stack = {.address = record->sp, .bytes = record->stack};
	if (record->stack_size)
		stack.size = *(const uint64_t *)(record->stack + record->stack_size);
	sample.place = processes_unwind(&sampler->processes, record->pid, registers, &stack);
	return sample;
}

static void follow_processes(struct sampler *sampler, const struct perf_event_header *header)
{
	struct processes *processes = &sampler->processes;
	const struct perf_task_record *task = (const void *)header;
	const struct perf_mapping_record *mapping = (const void *)header;
	if (header->type == PERF_RECORD_MMAP2)
		processes_map(processes, mapping->pid, mapping->range, mapping->path, mapping->inode);
	else if (header->type == PERF_RECORD_COMM && (header->misc & PERF_RECORD_MISC_COMM_EXEC))
		processes_exec(processes, task->pid);
	else if (header->type == PERF_RECORD_FORK)
		processes_fork(processes, task->pid, task->parent);
	else if (header->type == PERF_RECORD_EXIT)
		processes_end_thread(processes, task->pid, task->tid);
	else if (header->type == PERF_RECORD_LOST)
		sampler->lost_records += (double)((const struct lost_record *)header)->count;
}

struct sample *sampler_drain(struct sampler *sampler, size_t *count)
{
	struct backlog backlog = {0};
	uint64_t now = (uint64_t)(1e9 * monotonic_seconds());
	for (size_t i = 0; i < sampler->cpu_count; i++)
		list_records(&backlog, &sampler->cpus[i], now);
	*count = 0;
	if (backlog.count == 0)
		return NULL;
	qsort(backlog.items, backlog.count, sizeof(*backlog.items), by_time);
	struct sample *samples = xcalloc(backlog.count, sizeof(*samples));
	void *record = xcalloc(1, MOST_RECORD_BYTES);
	for (const struct unread *unread = backlog.items; unread < backlog.items + backlog.count; unread++) {
		ring_copy(&unread->cpu->ring, unread->position, record, unread->size);
		if (((const struct perf_event_header *)record)->type == PERF_RECORD_SAMPLE)
			samples[(*count)++] = read_sample(sampler, unread->cpu, record);
		else
			follow_processes(sampler, record);
	}
	for (size_t i = 0; i < sampler->cpu_count; i++)
		ring_give_back(&sampler->cpus[i].ring);
	free(record);
	free(backlog.items);
	return samples;
}

double sampler_count(const struct sampler *sampler, size_t stream)
{
	double count = 0;
	for (const struct sampled_cpu *cpu = sampler->cpus; cpu < sampler->cpus + sampler->cpu_count; cpu++) {
		struct reading reading;
		if (cpu->fds[stream] >= 0 && perf_read(cpu->fds[stream], &reading) == 0)
			count += (double)reading.count;
	}
	return count;
}

void sampler_release(struct sampler *sampler)
{
	close_cpus(sampler);
	free(sampler->cpus);
	descriptors_restore(&sampler->descriptor_limit);
	processes_release(&sampler->processes);
}
