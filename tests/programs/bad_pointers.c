// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=3000 exit=0
// A system call refuses a bad pointer also while SIGSEGV is blocked, as in a crash handler, or ignored.
#include "hazard.h"

static void say_error(long result)
{
	SAY("%d ", result < 0 ? errno : 0);
}

static void try_address(const char *address)
{
	char buffer[256];
	say_error(syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)));
	say_error(syscall(SYS_openat, AT_FDCWD, address, O_RDONLY));
	say_error(syscall(SYS_newfstatat, AT_FDCWD, address, buffer, 0));
	say_error(syscall(SYS_readlink, address, buffer, sizeof(buffer)));
	say_error(syscall(SYS_execve, address, NULL, NULL));
}

static void try_addresses(void)
{
	char *pages = map_memory(8192, PROT_READ | PROT_WRITE);
	memset(pages, 'x', 4096);
	mprotect(pages + 4096, 4096, PROT_NONE);
	try_address((const char *)8);
	try_address(pages + 4090);
	try_address(pages + 4096);
	try_address("no such file");
	SAY("\n");
	work(1000);
}

int main(void)
{
	try_addresses();
	mask_signal(SIG_BLOCK, SIGSEGV);
	try_addresses();
	mask_signal(SIG_UNBLOCK, SIGSEGV);
	signal(SIGSEGV, SIG_IGN);
	try_addresses();
}
