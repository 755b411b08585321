// Cases in which addresses and memory differ, and in which memory comes into use late.
#include <fcntl.h>
#include <pthread.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"

// One array of MOST bytes fits in the cache, and two do not.
enum { MOST = CACHE * 3 / 4, LARGE = 8 * CACHE, ROUNDS = 20 };

static void transfer(long moved, long wanted)
{
	if (moved != wanted)
		abort();
}

// Two processes or threads make one pass each, in strict turns.
struct turns {
	int wake[2][2];
	char *arrays[2];
	void (*passes[2])(char *array);
};

static void take_turns(struct turns *turns, int side)
{
	char token = 0;
	for (int round = 0; round < ROUNDS; round++) {
		transfer(read(turns->wake[side][0], &token, 1), 1);
		turns->passes[side](turns->arrays[side]);
		transfer(write(turns->wake[!side][1], &token, 1), 1);
	}
}

static void *second_side(void *turns)
{
	take_turns(turns, 1);
	return NULL;
}

static void open_turns(struct turns *turns)
{
	if (pipe(turns->wake[0]) || pipe(turns->wake[1]))
		abort();
	transfer(write(turns->wake[0][1], "", 1), 1);
}

static void turns_with_child(struct turns turns)
{
	open_turns(&turns);
	pid_t child = fork();
	take_turns(&turns, child == 0);
	if (child == 0)
		_exit(0);
	waitpid(child, NULL, 0);
}

static void load_pass(char *array)
{
	load_lines(array, MOST, 1);
}

static void store_pass(char *array)
{
	store_lines(array, MOST, 1);
}

static double inherited(void)
{
	char *array = new_array(MOST);
	store_pass(array);
	turns_with_child((struct turns){.arrays = {array, array}, .passes = {load_pass, load_pass}});
	return 2.0 * MOST;
}

static double copied_on_write(void)
{
	char *array = new_array(MOST);
	store_pass(array);
	turns_with_child((struct turns){.arrays = {array, array}, .passes = {load_pass, store_pass}});
	return (3.0 * ROUNDS + 1) * MOST;
}

static double shared_with_child(void)
{
	char *array = map_anonymous(MOST, MAP_SHARED);
	turns_with_child((struct turns){.arrays = {array, array}, .passes = {store_pass, store_pass}});
	return 2.0 * MOST;
}

static double two_threads(void)
{
	struct turns turns = {.arrays = {new_array(MOST), new_array(MOST)}, .passes = {load_pass, load_pass}};
	open_turns(&turns);
	pthread_t thread;
	pthread_create(&thread, NULL, second_side, &turns);
	take_turns(&turns, 0);
	pthread_join(thread, NULL);
	return 2.0 * ROUNDS * MOST;
}

// These threads make no system call between their turns, and so have no other cause to drain their buffers.
enum { SPINNING_ROUNDS = 100 };
static _Atomic int turn;

static void *spin_for_turns(void *side)
{
	char *array = new_array(MOST);
	for (int round = 0; round < SPINNING_ROUNDS; round++) {
		while (turn != !!side)
			__builtin_ia32_pause();
		for (long piece = 0; piece < MOST; piece += MOST / 32)
			load_lines(array + piece, MOST / 32, 1);
		turn = !side;
	}
	return NULL;
}

static double spinning_threads(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, spin_for_turns, &thread);
	spin_for_turns(NULL);
	pthread_join(thread, NULL);
	return 2.0 * SPINNING_ROUNDS * MOST;
}

static double through_two_views(char *first, char *second)
{
	for (int round = 0; round < ROUNDS; round++) {
		store_pass(first);
		load_pass(second);
	}
	return 2.0 * MOST;
}

static double file_twice(void)
{
	int file = memfd_create("array", 0);
	transfer(ftruncate(file, MOST), 0);
	return through_two_views(mmap(NULL, MOST, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0),
				 mmap(NULL, MOST, PROT_READ, MAP_PRIVATE, file, 0));
}

static double segment_twice(void)
{
	int segment = shmget(IPC_PRIVATE, MOST, 0600);
	char *first = shmat(segment, NULL, 0), *second = shmat(segment, NULL, 0);
	shmctl(segment, IPC_RMID, NULL);
	return through_two_views(first, second);
}

static double moved(void)
{
	char *places = map_anonymous((ROUNDS + 1L) * MOST, MAP_PRIVATE), *array = places;
	for (int round = 0; round < ROUNDS; round++) {
		store_pass(array);
		array = mremap(array, MOST, MOST, MREMAP_MAYMOVE | MREMAP_FIXED, array + MOST);
	}
	return 2.0 * MOST;
}

static double mapped_again(void)
{
	char *array = new_array(MOST);
	for (int round = 0; round < ROUNDS; round++)
		store_pass(mmap(array, MOST, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	return 2.0 * ROUNDS * MOST;
}

static double discarded(void)
{
	char *array = new_array(MOST);
	for (int round = 0; round < ROUNDS; round++) {
		store_pass(array);
		madvise(array, MOST, MADV_DONTNEED);
	}
	return 2.0 * ROUNDS * MOST;
}

static double heap_regrown(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		store_pass(sbrk(MOST));
		sbrk(-MOST);
	}
	return 2.0 * ROUNDS * MOST;
}

static void fill_by_reading(char *array, long bytes)
{
	transfer(read(open("/dev/zero", O_RDONLY), array, bytes), bytes);
}

static double read_into(void)
{
	char *array = map_anonymous(LARGE, MAP_PRIVATE);
	transfer(read(open("/dev/urandom", O_RDONLY), array, LARGE), LARGE);
	load_lines(array, LARGE, 4);
	return 4.0 * LARGE;
}

static double huge_pages(void)
{
	char *array = map_anonymous(LARGE, MAP_PRIVATE);
	madvise(array, LARGE, MADV_HUGEPAGE);
	store_lines(array, LARGE, 4);
	return 8.0 * LARGE;
}

static double never_written(void)
{
	load_lines(map_anonymous(LARGE, MAP_PRIVATE), LARGE, ROUNDS);
	return 0;
}

static void *store_and_end(void *array)
{
	store_pass(array);
	return NULL;
}

static double brief_threads(void)
{
	char *arrays[] = {new_array(MOST), new_array(MOST)};
	for (int round = 0; round < ROUNDS; round++) {
		pthread_t thread;
		pthread_create(&thread, NULL, store_and_end, arrays[round % 2]);
		pthread_join(thread, NULL);
	}
	return 2.0 * ROUNDS * MOST;
}

// Tracing comes to rest during a long pause, but not during a short one.
enum { SHORT_PAUSE_MS = 4, LONG_PAUSE_MS = 60 };

static long milliseconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void compute_in_cache(long milliseconds)
{
	static char small[PAGE];
	for (long end = milliseconds_now() + milliseconds; milliseconds_now() < end;)
		store_lines(small, PAGE, 2000);
}

static double short_pauses(void)
{
	enum { PIECE = MOST / 32 };
	static char array[ROUNDS][PIECE];
	for (int round = 0; round < ROUNDS; round++) {
		compute_in_cache(SHORT_PAUSE_MS);
		store_lines(array[round], PIECE, 1);
	}
	return 2.0 * sizeof(array);
}

static double late_touch(void)
{
	static char array[CACHE / 2];
	compute_in_cache(LONG_PAUSE_MS);
	store_lines(array, sizeof(array), 1);
	compute_in_cache(LONG_PAUSE_MS);
	return 2.0 * sizeof(array);
}

static double late_static(void)
{
	static char array[LARGE];
	compute_in_cache(LONG_PAUSE_MS);
	store_lines(array, LARGE, ROUNDS);
	return 2.0 * ROUNDS * LARGE;
}

static double late_mapping(void)
{
	compute_in_cache(LONG_PAUSE_MS);
	store_pass(map_anonymous(MOST, MAP_PRIVATE));
	return 2.0 * MOST;
}

static double late_read(void)
{
	static char array[LARGE];
	compute_in_cache(LONG_PAUSE_MS);
	fill_by_reading(array, LARGE);
	load_lines(array, LARGE, ROUNDS);
	return (double)ROUNDS * LARGE;
}

static double parent_writes(void)
{
	char *array = new_array(MOST);
	store_pass(array);
	turns_with_child((struct turns){.arrays = {array, array}, .passes = {store_pass, load_pass}});
	return (3.0 * ROUNDS + 1) * MOST;
}

// Each child is gone before its parent writes again, so nothing is copied.
static double brief_children(void)
{
	char *array = new_array(MOST);
	for (int round = 0; round < ROUNDS; round++) {
		store_pass(array);
		if (fork() == 0)
			_exit(0);
		wait(NULL);
	}
	return 2.0 * MOST;
}

static double read_then_inherited(void)
{
	char *array = map_anonymous(MOST, MAP_PRIVATE);
	fill_by_reading(array, MOST);
	turns_with_child((struct turns){.arrays = {array, array}, .passes = {load_pass, load_pass}});
	return MOST;
}

// One store makes a whole page real.
static double written_late(void)
{
	char *array = map_anonymous(LARGE, MAP_PRIVATE);
	madvise(array, LARGE, MADV_NOHUGEPAGE);
	load_lines(array, LARGE, 8);
	for (long i = 0; i < LARGE; i += PAGE)
		array[i] = 0;
	load_lines(array, LARGE, 6);
	return 6.0 * LARGE + 2.0 * LARGE / PAGE * LINE;
}

static double late_new_loop(void)
{
	static char array[CACHE / 2];
	compute_in_cache(LONG_PAUSE_MS);
	for (size_t i = 0; i < sizeof(array); i += LINE)
		((volatile char *)array)[i] = 1;
	compute_in_cache(LONG_PAUSE_MS);
	return 2.0 * sizeof(array);
}

int main(int argc, char **argv)
{
	static const struct traffic_case cases[] = {
		{"inherited", inherited},
		{"copied on write", copied_on_write},
		{"shared with child", shared_with_child},
		{"two threads", two_threads},
		{"file twice", file_twice},
		{"segment twice", segment_twice},
		{"moved", moved},
		{"mapped again", mapped_again},
		{"discarded", discarded},
		{"heap regrown", heap_regrown},
		{"read into", read_into},
		{"huge pages", huge_pages},
		{"never written", never_written},
		{"brief threads", brief_threads},
		{"spinning threads", spinning_threads},
		{"short pauses", short_pauses},
		{"late touch", late_touch},
		{"late static", late_static},
		{"late mapping", late_mapping},
		{"late read", late_read},
		{"parent writes", parent_writes},
		{"brief children", brief_children},
		{"read then inherited", read_then_inherited},
		{"written late", written_late},
		{"late new loop", late_new_loop},
		{0},
	};
	return run_case(cases, argv[argc - 1]);
}
