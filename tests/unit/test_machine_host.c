// Limits and names, read from a directory that stands in for /.
#include "samples.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "machine/host.h"

static char *root;

static int make_root(void **state)
{
	(void)state;
	root = xasprintf("%s/rlprof-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
	return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static int remove_root(void **state)
{
	(void)state;
	int status = nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	free(root);
	return status;
}

static void put(const char *name, const char *text)
{
	char *path = xasprintf("%s/%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
	free(path);
}

static void an_ancestor_can_hold_the_tightest_limit(void **state)
{
	(void)state;
	put("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
	put("sys/fs/cgroup/slurm/cpu.max", "800000 100000\n");
	put("sys/fs/cgroup/slurm/job_7/cpu.max", "150000 100000\n");
	put("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
	assert_near(host_cpu_quota(root), 1.5);

	put("sys/fs/cgroup/slurm/job_7/memory.max", "100000000\n");
	put("sys/fs/cgroup/slurm/job_7/memory.stat",
	    "anon_thp 5\nanon 30000000\nfile 60000000\nshmem 1000000\n");
	put("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
	assert_near(host_free_memory(root), 69e6);
	put("sys/fs/cgroup/slurm/job_7/step_0/memory.high", "50000000\n");
	assert_near(host_free_memory(root), 50e6);
}

static void a_container_finds_its_version_1_limits_at_the_top(void **state)
{
	(void)state;
	put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n");
	put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
	put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "64000000\n");
	put("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss_huge 2\ntotal_rss 4000000\n");
	assert_near(host_cpu_quota(root), 2);
	assert_near(host_free_memory(root), 60e6);
}

static void without_limits_only_the_machine_counts(void **state)
{
	(void)state;
	assert_true(isinf(host_cpu_quota(root)));
	put("proc/self/cgroup", "4:memory:/\n3:cpu:/\n");
	put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
	put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
	put("proc/meminfo", "MemTotal:  900000 kB\nMemAvailable:   100000 kB\n");
	assert_true(isinf(host_cpu_quota(root)));
	assert_near(host_free_memory(root), 102400000);
}

static void assert_cpu_name(const char *cpuinfo, const char *expected)
{
	put("proc/cpuinfo", cpuinfo);
	char *name = host_cpu_name(root);
	assert_string_equal(name, expected);
	free(name);
}

static void the_name_tells_generations_apart(void **state)
{
	(void)state;
	assert_cpu_name("processor\t: 0\ncpu family\t: 25\nmodel\t\t: 17\nmodel name\t: AMD EPYC   \n",
			"AMD EPYC (family 25, model 17)");
	assert_cpu_name("processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd40\n",
			"AArch64 (implementer 0x41, part 0xd40)");
	assert_cpu_name("", "unknown CPU");
}

static void this_task_is_not_among_the_others(void **state)
{
	(void)state;
	assert_int_equal(host_other_running_tasks(root), 0);
	put("proc/loadavg", "7.20 0.18 0.12 3/80 11206\n");
	assert_int_equal(host_other_running_tasks(root), 2);
}

#define test_with_root(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_with_root(an_ancestor_can_hold_the_tightest_limit),
		test_with_root(a_container_finds_its_version_1_limits_at_the_top),
		test_with_root(without_limits_only_the_machine_counts),
		test_with_root(the_name_tells_generations_apart),
		test_with_root(this_task_is_not_among_the_others),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
