// Memory from many origins. Each `array:` comment names what rlprof should call the array of that line, and
// says how many times it is read. The first argument chooses a group.
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum { BYTES = 4 << 20, ROWS = 512, NODE_BYTES = 48 };

static volatile long sink;
static long table[BYTES / sizeof(long)]; // array: table 3

KEEP static void sweep(const void *memory, size_t bytes)
{
	long sum = 0;
	__asm__ volatile("" : "+r"(memory) : : "memory");
	for (size_t i = 0; i < bytes / sizeof(long); i++)
		sum += ((const long *)memory)[i];
	sink = sum;
}

KEEP static void fill(void *memory, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(long); i++)
		((volatile long *)memory)[i] = (long)i + 1;
}

KEEP static void use(void *memory, int reads)
{
	fill(memory, BYTES);
	while (reads--)
		sweep(memory, BYTES);
}

static void allocators(void)
{
	void *plain = malloc(BYTES);                              // array: plain 1
	void *zeroed = calloc(BYTES / 64, 64);                    // array: zeroed 2
	void *aligned = aligned_alloc(64, BYTES), *placed = NULL; // array: aligned 4
	if (posix_memalign(&placed, 64, BYTES) != 0)              // array: placed 5
		abort();
	void *grown = realloc(strdup("small"), BYTES);                        // array: grown 6
	void *mapped = mmap(0, BYTES, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // array: mapped 7
	void *all[] = {plain, zeroed, table, aligned, placed, grown, mapped};
	for (int i = 0; i < 7; i++)
		use(all[i], i + 1);
}

// glibc hands each of these on to malloc.
static void delegated(void)
{
	static void *volatile none;
	void *from_none = realloc(none, BYTES);       // array: from_none 1
	void *loose = aligned_alloc(16, BYTES);       // array: loose 2
	void *counted = reallocarray(none, BYTES, 1); // array: counted 3
	void *all[] = {from_none, loose, counted};
	for (int i = 0; i < 3; i++)
		use(all[i], i + 1);
}

KEEP static void *checked(size_t bytes)
{
	void *memory = malloc(bytes);
	if (!memory)
		abort();
	return memory;
}

KEEP static long *vector(void)
{
	long *elements = checked(BYTES);
	elements[0] = 0;
	return elements;
}

struct grid {
	long *old, *new;
};

KEEP static void grid_init(struct grid *grid)
{
	grid->old = vector(); // array: grid->old 1
	grid->new = vector(); // array: grid->new 2
}

KEEP static void attach(long **place)
{
	*place = malloc(BYTES);
}

KEEP static void *from_pool(void)
{
	static char *pool;
	static int taken;
	if (!pool)
		pool = malloc(2 * (size_t)BYTES); // array: pool 5 size=2
	return pool + (size_t)BYTES * taken++;
}

static void wrappers(void)
{
	struct grid grid;
	long *first, *second;
	grid_init(&grid);
	attach(&first);  // array: first 3
	attach(&second); // array: second 4
	void *all[] = {grid.old, grid.new, first, second};
	for (int i = 0; i < 4; i++)
		use(all[i], i + 1);
	use(from_pool(), 5);
	use(from_pool(), 5);
}

// After the first free, glibc gives out the same addresses again and again.
static void reuse(void)
{
	for (int round = 0; round < 4; round++) {
		void *early = malloc(BYTES); // array: early 1 rounds=4
		use(early, 1);
		free(early);
		void *late = malloc(BYTES); // array: late 3 rounds=4
		use(late, 3);
		free(late);
	}
}

static void pieces(void)
{
	static void *rows[ROWS], *others[ROWS], *nodes[BYTES / NODE_BYTES];
	for (int i = 0; i < ROWS; i++) {
		rows[i] = malloc(BYTES / ROWS);   // array: rows[i] 9
		others[i] = malloc(BYTES / ROWS); // array: others[i] 0
	}
	for (int i = 0; i < ROWS; i++) {
		fill(rows[i], BYTES / ROWS);
		fill(others[i], BYTES / ROWS);
	}
	for (int i = 0; i < 9 * ROWS; i++)
		sweep(rows[i % ROWS], BYTES / ROWS);
	// The first use of small blocks is not theirs, so their nine reads are as seven reads and a fill.
	for (int i = 0; i < BYTES / NODE_BYTES; i++)
		nodes[i] = malloc(NODE_BYTES - sizeof(size_t)); // array: nodes[i] 7
	for (int i = 0; i < 9 * (BYTES / NODE_BYTES); i++)
		sweep(nodes[i % (BYTES / NODE_BYTES)], NODE_BYTES - sizeof(size_t));
}

static void *in_thread(void *unused)
{
	void *private = malloc(BYTES); // array: private 2
	use(private, 2);
	return unused;
}

static void tasks(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	void *inherited = malloc(BYTES); // array: inherited 6
	if (fork() == 0) {
		use(inherited, 6);
		void *of_child = malloc(BYTES); // array: of_child 1
		use(of_child, 1);
		_exit(0);
	}
	wait(NULL);
}

// Blocks of two sizes that alternate belong to no one array, and neither does the freed one that was there.
static void nameless(void)
{
	enum { PAIRS = BYTES / 128 };
	char stack[BYTES];
	use(stack, 2);
	int fd = open("data.bin", O_RDWR | O_CREAT, 0600);
	if (ftruncate(fd, BYTES) == 0)
		use(mmap(0, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), 3);
	void *volatile freed = malloc(100 << 10);
	free(freed);
	char *first = malloc(24);
	for (int i = 0; i < PAIRS + 16; i++) {
		sink = (long)malloc(56);
		sink = (long)malloc(48);
	}
	for (int i = 0; i < 5; i++)
		sweep(first, BYTES);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} groups[] = {{"allocators", allocators}, {"wrappers", wrappers}, {"reuse", reuse},
		      {"pieces", pieces},         {"tasks", tasks},       {"nameless", nameless},
		      {"delegated", delegated}};
	for (size_t i = 0; argc > 1 && i < sizeof(groups) / sizeof(*groups); i++)
		if (strcmp(argv[1], groups[i].name) == 0)
			groups[i].run();
}
