// build: gcc -O2 -D_GNU_SOURCE -Wl,-z,execstack $src -o $out
// expect: flops=300000 exit=0
// Two trampolines, like those of nested functions, take turns at one address on the stack.
//
// 100000 calls of each, with 1 and 2 flops.
#include "hazard.h"

static void one(void)
{
	work(1);
}

static void two(void)
{
	work(2);
}

static __attribute__((noinline)) void call_through_stack(void (*function)(void))
{
	// movabs $function, %r11; jmp *%r11
	uint8_t code[] = {0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0xe3};
	memcpy(code + 2, &function, sizeof(function));
	__asm__ volatile("" : : "r"(code) : "memory");
	((void (*)(void))code)();
}

int main(void)
{
	for (int i = 0; i < 200000; i++)
		call_through_stack(i % 2 ? one : two);
}
