#include "runtime/process/partial_io.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/shared/handover_protocol.h"

// Whether the call would natively have gone on until all its bytes were moved. A stop never cuts short I/O on
// a regular file, and an ordinary read of a pipe or socket may return early anyway.
static bool waits_for_all(long number, const uint64_t arguments[6])
{
	enum { MEMORY_DEVICES = 1 }; // /dev/zero and /dev/urandom
	struct stat file = {0};
	if (number == SYS_recvfrom)
		return (arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	if (number == SYS_getrandom)
		return true;
	if (!is_transfer_call(number) || sys(SYS_fstat, arguments[0], &file) < 0)
		return false;
	if (number == SYS_read)
		return S_ISCHR(file.st_mode) && file.st_rdev >> 8 == MEMORY_DEVICES;
	return !S_ISREG(file.st_mode) && !S_ISBLK(file.st_mode);
}

// The bytes that follow the first `done`, as far as they lie together.
static struct iovec next_of_vector(const struct iovec *vector, size_t count, size_t done)
{
	struct iovec piece;
	for (size_t i = 0; i < count && guest_copy(&piece, vector + i, sizeof(piece)); i++) {
		if (done < piece.iov_len)
			return (struct iovec){(char *)piece.iov_base + done, piece.iov_len - done};
		done -= piece.iov_len;
	}
	return (struct iovec){0};
}

static struct iovec next_bytes(long number, const uint64_t arguments[6], size_t done)
{
	struct msghdr message = {0};
	switch (number) {
	case SYS_sendmsg:
		guest_copy(&message, (const void *)arguments[1], sizeof(message));
		return next_of_vector(message.msg_iov, message.msg_iovlen, done);
	case SYS_writev:
		return next_of_vector((const struct iovec *)arguments[1], arguments[2], done);
	case SYS_getrandom:
		return next_of_vector(&(struct iovec){(void *)arguments[0], arguments[1]}, 1, done);
	default:
		return next_of_vector(&(struct iovec){(void *)arguments[1], arguments[2]}, 1, done);
	}
}

static long move_bytes(long number, const uint64_t arguments[6], struct iovec bytes)
{
	uint64_t start = (uintptr_t)bytes.iov_base;
	if (number == SYS_getrandom)
		return guest_syscall(number, (uint64_t[6]){start, bytes.iov_len, arguments[2]});
	uint64_t flags = number == SYS_sendmsg ? arguments[2] : arguments[3];
	long plain_number = number == SYS_sendmsg ? SYS_sendto : number == SYS_writev ? SYS_write : number;
	return guest_syscall(plain_number, (uint64_t[6]){arguments[0], start, bytes.iov_len, flags});
}

// An error or a signal for the program ends the transfer early, as either would have natively.
long partial_io_finish(struct thread *thread, long number, const uint64_t arguments[6], long done)
{
	if (!waits_for_all(number, arguments))
		return done;
	__atomic_add_fetch(&process.record->transfers, 1, __ATOMIC_RELAXED);
	for (struct iovec rest;
	     !thread->cpu.signal_waiting && (rest = next_bytes(number, arguments, done)).iov_len;) {
		long moved = move_bytes(number, arguments, rest);
		if (moved > 0)
			done += moved;
		else if (moved != SYSCALL_RESTART && moved != -EINTR)
			break;
	}
	__atomic_sub_fetch(&process.record->transfers, 1, __ATOMIC_RELAXED);
	return done;
}
