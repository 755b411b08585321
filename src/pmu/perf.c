#include "pmu/perf.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu, int leader)
{
	return (int)syscall(SYS_perf_event_open, attributes, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

int perf_enable(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

int perf_read(int fd, struct reading *reading)
{
	return read(fd, reading, sizeof(*reading)) == sizeof(*reading) ? 0 : -1;
}

void perf_close(int fd)
{
	close(fd);
}
