#include "pmu/agent_service.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "rlprof.h"
#include "util/util.h"

#define AGENT_VARIABLE "RLPROF_AGENT="

extern const char agent_image_start[], agent_image_end[];

static int refuse(void)
{
	print_error("cannot prepare for the program's regions: %m; check the limits in 'ulimit -a'");
	return -1;
}

// Anybody can list socket names, so this one has only the first half of the random one.
static int open_failure_socket(struct agent_service *service, const char *name)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	memcpy(address.sun_path + 1, name, RLPROF_SOCKET_NAME_BYTES_);
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + RLPROF_SOCKET_NAME_BYTES_;
	service->failure_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	return service->failure_socket < 0 ||
			       bind(service->failure_socket, (struct sockaddr *)&address, size) < 0
		       ? refuse()
		       : 0;
}

bool agent_service_was_out_of_reach(const struct agent_service *service)
{
	char byte;
	return recv(service->failure_socket, &byte, 1, MSG_DONTWAIT | MSG_PEEK) > 0;
}

int agent_service_open(struct agent_service *service)
{
	*service = (struct agent_service){.file = -1, .listener = -1, .failure_socket = -1};
	uint64_t secret[2];
	char name[48];
	if (getrandom(secret, sizeof(secret), 0) < 0)
		return refuse();
	snprintf(name, sizeof(name), "rlprof-%016" PRIx64 "%016" PRIx64, secret[0], secret[1]);
	service->file = memfd_create(name, MFD_CLOEXEC);
	if (service->file < 0 || ftruncate(service->file, AGENT_CODE_BYTES + sizeof(*service->shared)) < 0 ||
	    write_all(service->file, agent_image_start, agent_image_end - agent_image_start) < 0)
		return refuse();
	void *shared = mmap(NULL, sizeof(*service->shared), PROT_READ | PROT_WRITE, MAP_SHARED, service->file,
			    AGENT_CODE_BYTES);
	if (shared == MAP_FAILED)
		return refuse();
	service->shared = shared;
	service->variable = xasprintf(AGENT_VARIABLE "%s/proc/%d/fd/%d", name, getpid(), service->file);
	return open_failure_socket(service, name);
}

static bool send_descriptor(int socket, int fd)
{
	union descriptor_message control = {.space = {0}};
	control.header = (struct cmsghdr){
		.cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
}

// Anybody on the machine can connect to an abstract socket.
static bool is_our_user(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static void *serve(void *context)
{
	const struct agent_service *service = context;
	for (int client;
	     (client = TEMP_FAILURE_RETRY(accept4(service->listener, NULL, NULL, SOCK_CLOEXEC))) >= 0;
	     close(client)) {
		bool goes_on = is_our_user(client);
		for (enum counter_kind kind = 0; kind < KIND_COUNT && service->counters[kind]; kind++)
			for (size_t i = 0; goes_on && i < service->counters[kind]->count; i++)
				goes_on = send_descriptor(client, service->counters[kind]->items[i].fd);
	}
	// Whatever ended the loop, no agent may wait for an answer.
	shutdown(service->listener, SHUT_RDWR);
	return NULL;
}

int agent_service_start(struct agent_service *service, const struct counters *core,
			const struct counters *uncore)
{
	struct agent_shared *shared = service->shared;
	service->counters[KIND_CORE] = core;
	service->counters[KIND_UNCORE] = uncore;
	shared->kind_starts[KIND_UNCORE] = core->count;
	shared->kind_starts[KIND_COUNT] = core->count + (uncore ? uncore->count : 0);
	// Given no name, the kernel picks one.
	struct sockaddr *address = (struct sockaddr *)&shared->address;
	address->sa_family = AF_UNIX;
	shared->address_bytes = sizeof(shared->address);
	service->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (service->listener < 0 || bind(service->listener, address, sizeof(address->sa_family)) < 0 ||
	    getsockname(service->listener, address, &shared->address_bytes) < 0 ||
	    listen(service->listener, SOMAXCONN) < 0)
		return refuse();
	errno = pthread_create(&service->thread, NULL, serve, service);
	service->is_serving = errno == 0;
	return service->is_serving ? 0 : refuse();
}

void agent_service_close(struct agent_service *service)
{
	if (service->is_serving) {
		shutdown(service->listener, SHUT_RDWR);
		pthread_join(service->thread, NULL);
	}
	if (service->listener >= 0)
		close(service->listener);
	if (service->failure_socket >= 0)
		close(service->failure_socket);
	if (service->shared)
		munmap(service->shared, sizeof(*service->shared));
	if (service->file >= 0)
		close(service->file);
	free(service->variable);
	*service = (struct agent_service){.file = -1, .listener = -1, .failure_socket = -1};
}

int agent_service_exec(const struct agent_service *service, const char *path, char *const argv[],
		       char *const envp[])
{
	size_t count = 0, kept = 0;
	while (envp[count])
		count++;
	char **environment = xcalloc(count + 2, sizeof(char *));
	for (size_t i = 0; i < count; i++)
		if (strncmp(envp[i], AGENT_VARIABLE, strlen(AGENT_VARIABLE)) != 0)
			environment[kept++] = envp[i];
	environment[kept] = service->variable;
	execve(path, argv, environment);
	int error_number = errno;
	free(environment);
	errno = error_number;
	return -1;
}
