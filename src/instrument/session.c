#include "instrument/session.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/arch.h"
#include "util/util.h"

// With 2048 lines, a model's miss ratio is good to 2%. Tracing everything can afford four times as many.
enum { LAST_LINES = 2048, EXACT_LAST_LINES = 4 * LAST_LINES, TARGET_WAYS = 16 };
#define CALIBRATION_SECONDS 200e-6
#define FILE_BYTES (MAX_PROCESSES * SLOT_BYTES)

// A loop that no window of the near caches sees gets no traffic from them, which would move a short run's
// cost.
enum { GATED_NEAR_EFFORT = 5 };
// Excerpts begin at ticks, and with only the kernel's, a program that makes a system call every millisecond
// has hot loops that none sees. Each resumption costs two system calls.
enum { GATED_TIMER_RESUMPTIONS = 16 };
// Gates need samples that are spread evenly over the run, so theirs are not thinned.
enum { USUAL_THINNING = 8 };
static const struct excerpt_effort usual_effort = {
	.spacing_ns = 3000000, .cost_divisor = 50, .most_kept = EXCERPTS_FOR_CAUSES};

static const struct excerpt_effort gated_effort = {.spacing_ns = 100000, .cost_divisor = 8, .most_kept = 768};

static struct cache_geometry miniature(size_t bytes, uint32_t sample_shift)
{
	size_t lines = bytes / LINE_BYTES >> sample_shift;
	uint32_t sets = lines < TARGET_WAYS ? 1 : lines / TARGET_WAYS;
	return (struct cache_geometry){sets, lines ? lines / sets : 1};
}

static uint32_t last_sample_shift(size_t bytes, size_t least_lines)
{
	uint32_t shift = DENSEST_SHIFT;
	while (shift < SPARSEST_SHIFT && bytes / LINE_BYTES >> (shift + 1) >= least_lines)
		shift++;
	return shift;
}

static void describe_caches(struct session *session, const struct instrument_options *options)
{
	// Where there is no third level, the second is the last, and the model's second adds nothing.
	const struct cache_sizes *sizes = &options->caches;
	size_t last_bytes = sizes->l3 ? sizes->l3 : sizes->l2;
	uint32_t near_shift = DENSEST_SHIFT;
	uint32_t last_shift =
		last_sample_shift(last_bytes, options->trace_everything ? EXACT_LAST_LINES : LAST_LINES);
	session->trace_everything = options->trace_everything;
	// A full trace, to check the sampling against.
	if (getenv("RLPROF_EVERY_LINE")) {
		near_shift = last_shift = 0;
		session->trace_everything = true;
	}
	line_sample_init(&session->near_sample, near_shift);
	line_sample_init(&session->last_sample, last_shift);
	session->l1 = miniature(sizes->l1, near_shift);
	session->l2 = miniature(sizes->l3 ? sizes->l2 : sizes->l1, near_shift);
	session->last = miniature(last_bytes, last_shift);
	session->last_cache_count = 1;
	for (int cpu = 0; options->last_cache_of_cpu && cpu < options->cpu_count && cpu < MAX_CPUS; cpu++) {
		uint8_t instance = options->last_cache_of_cpu[cpu] < 0
					   ? 0
					   : options->last_cache_of_cpu[cpu] % MAX_LAST_CACHES;
		session->last_cache_of_cpu[cpu] = instance;
		if (instance >= session->last_cache_count)
			session->last_cache_count = instance + 1;
	}
}

struct clock_pair {
	double seconds;
	uint64_t cycles;
};

// Keeps the closest of a few tries, in case one is interrupted.
static struct clock_pair read_both_clocks(void)
{
	struct clock_pair best = {0};
	uint64_t best_gap = UINT64_MAX;
	for (int attempt = 0; attempt < 4; attempt++) {
		uint64_t before = read_cycles();
		double seconds = monotonic_seconds();
		uint64_t gap = read_cycles() - before;
		if (gap < best_gap) {
			best = (struct clock_pair){seconds, before + gap / 2};
			best_gap = gap;
		}
	}
	return best;
}

static void calibrate_cycles(struct session *session, struct clock_pair start)
{
	struct clock_pair end;
	do
		end = read_both_clocks();
	while (end.seconds - start.seconds < CALIBRATION_SECONDS);
	session->ns_per_cycle_q32 = (uint64_t)((end.seconds - start.seconds) * 1e9 /
					       (double)(end.cycles - start.cycles) * 0x1p32);
	session->start_cycles = end.cycles;
}

// With the decoder in the session file, the runtime finds it in any mount namespace.
static int copy_decoder(int session_fd)
{
	const char *path = decoder_library_path();
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return -1;
	lseek(session_fd, DECODER_OFFSET, SEEK_SET);
	ssize_t copied = sendfile(session_fd, fd, NULL, LAST_CACHES_OFFSET - DECODER_OFFSET);
	close(fd);
	return copied > 0 ? 0 : -1;
}

static void describe_host(struct session *session, int fd)
{
	struct stat status;
	snprintf(session->host_path, sizeof(session->host_path), "/proc/%d/fd/%d", getpid(), fd);
	session->host_pid = getpid();
	if (fstat(fd, &status) == 0) {
		session->device = status.st_dev;
		session->inode = status.st_ino;
	}
	if (stat("/proc/self/ns/pid", &status) == 0)
		session->pid_namespace = status.st_ino;
}

int session_open(struct session_file *file, const struct instrument_options *options)
{
	struct clock_pair start = read_both_clocks();
	*file = (struct session_file){.fd = memfd_create("rlprof", MFD_CLOEXEC)};
	if (file->fd < 0 || ftruncate(file->fd, FILE_BYTES) < 0 || copy_decoder(file->fd) < 0) {
		print_error("cannot make the memory that holds the counts: %m; it is a sparse file, so lift "
			    "any ulimit -f");
		return -1;
	}
	void *mapped = mmap(NULL, sizeof(struct session), PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
	if (mapped == MAP_FAILED) {
		print_error("cannot map the memory that holds the counts: %m; raise ulimit -v");
		return -1;
	}
	file->session = mapped;
	describe_host(file->session, file->fd);
	describe_caches(file->session, options);
	file->session->near_effort = options->cost_machine ? GATED_NEAR_EFFORT : 1;
	file->session->most_thinning = options->cost_machine ? 1 : USUAL_THINNING;
	file->session->timer_resumptions = options->cost_machine ? GATED_TIMER_RESUMPTIONS : 0;
	if ((options->roofs || options->cost_machine) && !file->session->trace_everything)
		file->session->excerpt_effort = options->cost_machine ? gated_effort : usual_effort;
	isa_describe(&file->session->isa_rules, options->isa, &options->caches);
	calibrate_cycles(file->session, start);
	return 0;
}

void session_close(struct session_file *file)
{
	if (file->session) {
		file->session->host_gone = true;
		munmap(file->session, sizeof(struct session));
	}
	if (file->fd >= 0)
		close(file->fd);
	*file = (struct session_file){.fd = -1};
}

void session_restart_clock(struct session *session)
{
	session->start_cycles = read_cycles();
}

uint64_t session_elapsed_ns(const struct session *session)
{
	return session_cycles_to_ns(session, read_cycles() - session->start_cycles);
}
