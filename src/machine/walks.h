// Lists of lines for the probes to visit, in an order that no prefetcher follows, and the memory that they
// are in.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "machine/plan.h"
#include "machine/stopwatch.h"

enum { SMALL_PAGE = 4 << 10, MOST_NEAR_PAGES = 8192 };

// Many cores fetch lines in aligned pairs, so a walk in a cache has only one line of each pair.
enum { LINE_PAIR = 2 * CACHE_LINE };

// The first word of every line is 0. A chain of loads adds it to the next address, so one list serves both
// dependent and independent accesses. Stores go to the second word.
struct walk {
	char *base;
	uint32_t *offsets; // in bytes
	size_t count;
};

// Lines that are in no cache. Each run takes the next few, and evicts them afterwards.
struct cold_walk {
	struct walk lines;
	size_t next;
	bool avoids_tlb_misses; // even where the system or the hypervisor grants no huge pages
};

struct mapped_area {
	char *mapping, *start;
	size_t size;
};

struct walks {
	struct mapped_area huge, small; // by the pages that they ask for
	struct walk cached[LEVEL_DRAM]; // for L2 and L3; empty where the level does not exist
	struct cold_walk dram, far;     // on huge and on small pages
	uint32_t *spare_offsets;        // for the one walk that is made on demand
	size_t streamed_bytes;          // of the small pages
	uint64_t random;
};

// The least memory with which walks can be made.
double walks_least_memory(const struct thread_slot *slot);

// Maps at most `memory` bytes without touching them. Returns false if they cannot be had.
bool walks_init(struct walks *walks, const struct thread_slot *slot, double memory);
void walks_release(struct walks *walks);

// Touches the memory and fills in the lists. The thread that will walk calls it, so that they are on its
// node.
void walks_prepare(struct walks *walks);

// The first walk has one line in each of `pages` pages of 4 KiB, up to MOST_NEAR_PAGES. The second has its
// lines packed into few pages. Each call overwrites the list of the one before.
struct walk walks_over_pages(struct walks *walks, char *start, size_t pages);
struct walk walks_over_lines(struct walks *walks, size_t lines);

// The start of MOST_NEAR_PAGES small pages, at a random place. Which sets of L2 their lines share, and what
// pages a hypervisor backs them with, differs from place to place.
char *walks_any_pages(struct walks *walks);

// The start of so many bytes in small pages, which no call has given for as long as possible.
char *walks_cold_pages(struct walks *walks, size_t bytes);

// Brings the page tables into the caches, where a loop that ran for long would have them.
void cold_walk_warm_page_tables(struct cold_walk *cold);

// Runs a kernel for one iteration on a `struct walk` of so many cold lines, and returns the cycles for each.
// `walk` is the part of the kernel's data that takes those lines.
double cold_walk_cycles(struct cold_walk *cold, size_t lines, timed_kernel *kernel, struct walk *walk);
