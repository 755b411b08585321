// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=4000 exit=0
// Code that is never writable is patched through /proc/self/mem, as debuggers and Julia do.
//
// 1000 calls each of addsd, addpd and addsd.
#include "hazard.h"

static uint8_t *page;

static void call_often(void)
{
	for (int i = 0; i < 1000; i++)
		((void (*)(double))page)(0);
}

int main(void)
{
	page = map_memory(4096, PROT_READ | PROT_EXEC);
	int fd = open("/proc/self/mem", O_RDWR);
	pwrite(fd, "\xf2\x0f\x58\xc0\xc3", 5, (off_t)page); // addsd %xmm0, %xmm0; ret
	call_often();
	pwrite(fd, "\x66", 1, (off_t)page);
	call_often();
	lseek(fd, (off_t)page, SEEK_SET);
	write(fd, "\xf2", 1);
	call_often();
}
