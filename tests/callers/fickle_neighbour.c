// Works on a stack of its own whose first frame has no unwind rule, while another thread keeps mapping and
// protecting the memory just above that stack.
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

enum { STACK_BYTES = 64 << 10, NEIGHBOUR_BYTES = 32 << 10, ROUNDS = 500 };

static volatile int is_done;
static volatile double sum, step = 1;

__attribute__((noinline, used)) void work(void)
{
	while (!is_done)
		sum += step;
}

void work_on_stack(void *top);
__asm__(".pushsection .text\n"
	"work_on_stack:\n"
	"push %rbx\n"
	"mov %rsp, %rbx\n"
	"mov %rdi, %rsp\n"
	"call work\n"
	"mov %rbx, %rsp\n"
	"pop %rbx\n"
	"ret\n"
	".popsection");

static void *come_and_go(void *place)
{
	for (int round = 0; round < ROUNDS; round++) {
		void **words = mmap(place, NEIGHBOUR_BYTES, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		for (size_t i = 0; i < NEIGHBOUR_BYTES / sizeof(*words); i++)
			words[i] = words;
		nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
		mprotect(words, NEIGHBOUR_BYTES, PROT_NONE);
	}
	is_done = 1;
	return NULL;
}

int main(void)
{
	char *stack = mmap(NULL, STACK_BYTES + NEIGHBOUR_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;
	pthread_create(&thread, NULL, come_and_go, stack + STACK_BYTES);
	work_on_stack(stack + STACK_BYTES);
	pthread_join(thread, NULL);
	puts("done");
}
