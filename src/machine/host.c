#include "machine/host.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "util/util.h"

// All that is needed here stands near the top of its file.
struct file_text {
	char bytes[4096];
};

// Empty if the file cannot be read.
static struct file_text read_text(const char *directory, const char *name)
{
	struct file_text text = {""};
	char *path = xasprintf("%s/%s", directory, name);
	int file = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	if (file >= 0) {
		if (read(file, text.bytes, sizeof(text.bytes) - 1) < 0)
			text.bytes[0] = '\0';
		close(file);
	}
	return text;
}

// What follows `key` on the first line that starts with it, or "". `separators` may stand in between.
static const char *field(const struct file_text *text, const char *key, const char *separators)
{
	for (const char *line = text->bytes; *line; line += strcspn(line, "\n"), line += *line != '\0') {
		if (strncmp(line, key, strlen(key)) != 0)
			continue;
		const char *rest = line + strlen(key);
		size_t gap = strspn(rest, separators);
		if (gap > 0)
			return rest + gap;
	}
	return "";
}

// NAN for anything but a number that is not negative. "max" and -1 both mean "no limit".
static double number(const char *text)
{
	char *end;
	double value = strtod(text, &end);
	return end > text && value >= 0 ? value : NAN;
}

static double read_number(const char *directory, const char *name)
{
	struct file_text text = read_text(directory, name);
	return number(text.bytes);
}

char *host_cpu_name(const char *root)
{
	struct file_text info = read_text(root, "proc/cpuinfo");
	double implementer = number(field(&info, "CPU implementer", "\t: "));
	if (!isnan(implementer))
		return xasprintf("AArch64 (implementer 0x%lx, part 0x%lx)", lround(implementer),
				 lround(number(field(&info, "CPU part", "\t: "))));

	const char *name = field(&info, "model name", "\t: ");
	int length = (int)strcspn(name, "\n");
	while (length > 0 && name[length - 1] == ' ')
		length--;
	if (length == 0)
		return xstrdup("unknown CPU");
	// A VM often gives the same name to several generations.
	return xasprintf("%.*s (family %.0f, model %.0f)", length, name,
			 number(field(&info, "cpu family", "\t: ")), number(field(&info, "model\t", "\t: ")));
}

char *host_topology_stamp(const char *root)
{
	struct file_text boot = read_text(root, "proc/sys/kernel/random/boot_id");
	struct file_text online = read_text(root, "sys/devices/system/cpu/online");
	return xasprintf("%s%s", boot.bytes, online.bytes);
}

// This process's group for a version 1 controller, or for version 2 given "". NULL if it has none.
static char *group_of(const char *root, const char *controller)
{
	struct file_text groups = read_text(root, "proc/self/cgroup");
	char *lines = groups.bytes;
	for (char *line; (line = strsep(&lines, "\n"));) {
		strsep(&line, ":");
		char *controllers = strsep(&line, ":");
		for (char *name; line && (name = strsep(&controllers, ","));)
			if (strcmp(name, controller) == 0)
				return xstrdup(line);
	}
	return NULL;
}

// Visits the directories of the group and its ancestors. A container that sees only its own group finds it at
// the top.
static void visit_groups(const char *root, const char *controller,
			 void (*visit)(const char *directory, void *found), void *found)
{
	char *group = group_of(root, controller);
	while (group) {
		char *directory = xasprintf("%s/sys/fs/cgroup/%s%s", root, controller, group);
		visit(directory, found);
		free(directory);
		char *last_slash = strrchr(group, '/');
		if (!last_slash)
			break;
		*last_slash = '\0';
	}
	free(group);
}

static void add_quota(struct cpu_quotas *quotas, double cpus, double throttled_seconds)
{
	if (isfinite(cpus) && quotas->count < MOST_CPU_QUOTAS)
		quotas->items[quotas->count++] = (struct cpu_quota){cpus, throttled_seconds};
}

static void add_quota_v1(const char *directory, void *quotas)
{
	struct file_text usage = read_text(directory, "cpu.stat");
	add_quota(quotas,
		  read_number(directory, "cpu.cfs_quota_us") / read_number(directory, "cpu.cfs_period_us"),
		  1e-9 * number(field(&usage, "throttled_time", " ")));
}

static void add_quota_v2(const char *directory, void *quotas)
{
	struct file_text limit = read_text(directory, "cpu.max"), usage = read_text(directory, "cpu.stat");
	add_quota(quotas, number(limit.bytes) / number(limit.bytes + strcspn(limit.bytes, " ")),
		  1e-6 * number(field(&usage, "throttled_usec", " ")));
}

struct cpu_quotas host_cpu_quotas(const char *root)
{
	struct cpu_quotas quotas = {0};
	visit_groups(root, "cpu", add_quota_v1, &quotas);
	visit_groups(root, "", add_quota_v2, &quotas);
	return quotas;
}

double host_cpu_quota(const char *root)
{
	struct cpu_quotas quotas = host_cpu_quotas(root);
	double cpus = INFINITY;
	for (int i = 0; i < quotas.count; i++)
		cpus = fmin(cpus, quotas.items[i].cpus);
	return cpus;
}

// Lowers `least` to what the group has left. Cached files do not count as used, since they give way.
static void limit_memory(double *least, const char *directory, double limit, const char *anonymous,
			 const char *shared)
{
	const double unlimited = 0x1p60;
	if (!(limit < unlimited))
		return;
	struct file_text usage = read_text(directory, "memory.stat");
	double used =
		fmax(0, number(field(&usage, anonymous, " "))) + fmax(0, number(field(&usage, shared, " ")));
	*least = fmin(*least, limit - used);
}

static void limit_memory_v1(const char *directory, void *least)
{
	limit_memory(least, directory, read_number(directory, "memory.limit_in_bytes"), "total_rss",
		     "total_shmem");
}

static void limit_memory_v2(const char *directory, void *least)
{
	double limit = fmin(read_number(directory, "memory.max"), read_number(directory, "memory.high"));
	limit_memory(least, directory, limit, "anon", "shmem");
}

static double resource_limit(int resource)
{
	struct rlimit limit;
	return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

double host_free_memory(const char *root)
{
	struct file_text info = read_text(root, "proc/meminfo");
	double machine = 1024 * number(field(&info, "MemAvailable", ": "));
	double group = INFINITY;
	visit_groups(root, "memory", limit_memory_v1, &group);
	visit_groups(root, "", limit_memory_v2, &group);
	double process = fmin(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
	return fmax(0, fmin(machine, fmin(group, process)));
}

int host_other_running_tasks(const char *root)
{
	// As in "0.20 0.18 0.12 1/80 11206", where 1 counts the running tasks.
	struct file_text load = read_text(root, "proc/loadavg");
	load.bytes[strcspn(load.bytes, "/")] = '\0';
	const char *running = strrchr(load.bytes, ' ');
	return running ? (int)fmax(0, number(running) - 1) : 0;
}

double host_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
