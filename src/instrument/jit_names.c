#include "instrument/jit_names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "util/key_index.h"
#include "util/util.h"

enum { LARGEST_OBJECT_BYTES = 1 << 28 };

// As GDB's manual lays them out.
struct jit_descriptor {
	uint32_t version, action;
	uint64_t relevant_entry, first_entry;
};

struct jit_entry {
	uint64_t next, previous, object, object_bytes;
};

void jit_names_search(struct jit_names *jit, struct module *module, uint64_t base)
{
	uint64_t address = module_find_variable(module, "__jit_debug_descriptor");
	if (!address)
		return;
	jit->descriptors = xgrow(jit->descriptors, jit->descriptor_count, sizeof(*jit->descriptors));
	jit->descriptors[jit->descriptor_count++] = address + module_load_bias(module, base);
}

static bool read_memory(int pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = {bytes, size}, remote = {(void *)address, size};
	return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static void read_object(struct jit_names *jit, int pid, const struct jit_entry *entry)
{
	if (entry->object_bytes > LARGEST_OBJECT_BYTES)
		return;
	char *bytes = xcalloc(entry->object_bytes + 1, 1);
	bool is_read = read_memory(pid, entry->object, bytes, entry->object_bytes);
	struct elf_image object = elf_image_open(bytes, is_read ? entry->object_bytes : 0);
	generated_read_object(&jit->names, object.elf);
	elf_image_close(&object);
}

// Returns false if the entry has been seen before.
static bool mark_seen(struct jit_names *jit, uint64_t address, const struct jit_entry *entry)
{
	char key[64];
	snprintf(key, sizeof(key), "%" PRIx64 " %" PRIx64 " %" PRIx64, address, entry->object,
		 entry->object_bytes);
	size_t count = json_object_size(jit->seen);
	return key_index(&jit->seen, key, count) == count;
}

// A JIT puts new entries at the head of its list, so the walk ends at the first known one. That also ends it
// if the list has become a ring.
void jit_names_follow(struct jit_names *jit, int pid)
{
	for (size_t i = 0; i < jit->descriptor_count; i++) {
		struct jit_descriptor descriptor;
		struct jit_entry entry;
		if (!read_memory(pid, jit->descriptors[i], &descriptor, sizeof(descriptor)))
			continue;
		for (uint64_t address = descriptor.first_entry;
		     read_memory(pid, address, &entry, sizeof(entry)) && mark_seen(jit, address, &entry);
		     address = entry.next)
			read_object(jit, pid, &entry);
	}
}

// Anyone can write to /tmp, so the file must be the user's own.
void jit_names_read_perf_map(struct generated_names *names, int pid, double most_seconds)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	if (!file)
		return;
	struct stat status;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
	    difftime(time(NULL), status.st_mtime) <= most_seconds + 1)
		generated_read_perf_map(names, file);
	fclose(file);
}

void jit_names_release(struct jit_names *jit)
{
	generated_release(&jit->names);
	free(jit->descriptors);
	json_decref(jit->seen);
	*jit = (struct jit_names){0};
}
