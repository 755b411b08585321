// The lowest block of any cycle is the target of a backward branch. So each such target heads the loop made
// of the blocks, at or above it, that lie on a cycle through it. A jump back from code that the compiler
// moved out of line closes no such cycle, and makes no loop.
#include "records/loops.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"

enum { NONE = -1, BY_TARGET = 0, BY_FALLING = 1, EDGES = 2 };

// Current x86 cores keep 224 to 512 instructions in flight. An inner loop that runs fewer per entry is in
// flight together with its parent's code, so either may wait for the other's misses and neither has a time of
// its own. The figure is fixed, near the smallest window, so that every machine finds the same loops.
enum { SHORT_LOOP_INSTRUCTIONS = 256 };

// An edge is numbered EDGES x its block + its kind.
struct node {
	int successors[EDGES], next_edge[EDGES], first_edge_in;
	int reaches, reached_from; // the last head that it was found to reach, and to be reached from
};

struct graph {
	struct loop_block *blocks;
	struct node *nodes;
	int count;
	int *queue;
};

static int block_starting_at(const struct graph *graph, uint64_t address)
{
	int low = 0, high = graph->count;
	while (low < high) {
		int middle = (low + high) / 2;
		if (graph->blocks[middle].start < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < graph->count && graph->blocks[low].start == address ? low : NONE;
}

static void add_edge(struct graph *graph, int from, int kind, uint64_t address)
{
	int to = graph->nodes[from].successors[kind] = block_starting_at(graph, address);
	if (to == NONE)
		return;
	graph->nodes[from].next_edge[kind] = graph->nodes[to].first_edge_in;
	graph->nodes[to].first_edge_in = EDGES * from + kind;
}

static int next_edge(const struct graph *graph, int edge)
{
	return graph->nodes[edge / EDGES].next_edge[edge % EDGES];
}

static void connect_blocks(struct graph *graph)
{
	for (int i = 0; i < graph->count; i++)
		graph->nodes[i] = (struct node){{NONE, NONE}, {NONE, NONE}, NONE, NONE, NONE};
	for (int i = 0; i < graph->count; i++) {
		const struct loop_block *block = &graph->blocks[i];
		if (block->exit == BLOCK_JUMPS || block->exit == BLOCK_BRANCHES)
			add_edge(graph, i, BY_TARGET, block->target);
		if (block->exit == BLOCK_GOES_ON || block->exit == BLOCK_BRANCHES)
			add_edge(graph, i, BY_FALLING, block->end);
	}
}

// Marks the blocks that lead to `head`, leaves them in the queue, and returns their number.
static int search_backward(struct graph *graph, int head)
{
	int length = 0;
	for (int to = head, done = 0;; to = graph->queue[done++]) {
		for (int edge = graph->nodes[to].first_edge_in; edge != NONE; edge = next_edge(graph, edge)) {
			int from = edge / EDGES;
			if (from >= head && graph->nodes[from].reaches != head) {
				graph->nodes[from].reaches = head;
				graph->queue[length++] = from;
			}
		}
		if (done == length)
			return length;
	}
}

// Marks those of them that `head` leads to. Returns true if it meets a switch, which may lead to any.
static bool search_forward(struct graph *graph, int head, int *queue)
{
	int length = 0;
	for (int from = head, done = 0;; from = queue[done++]) {
		if (graph->blocks[from].exit == BLOCK_SWITCHES)
			return true;
		for (int kind = 0; kind < EDGES; kind++) {
			int to = graph->nodes[from].successors[kind];
			if (to < head || graph->nodes[to].reached_from == head ||
			    (graph->nodes[to].reaches != head && graph->blocks[to].exit != BLOCK_SWITCHES))
				continue;
			graph->nodes[to].reached_from = head;
			queue[length++] = to;
		}
		if (done == length)
			return false;
	}
}

static void find_latch(struct graph *graph, int head)
{
	double most_runs = -1;
	for (int edge = graph->nodes[head].first_edge_in; edge != NONE; edge = next_edge(graph, edge)) {
		const struct loop_block *from = &graph->blocks[edge / EDGES];
		if (from->loop == head && from->runs > most_runs) {
			most_runs = from->runs;
			graph->blocks[head].latch = from->end - 1;
		}
	}
}

struct loop_size {
	double instructions, entries;
};

static double runs_outside(const struct graph *graph, int block, int head)
{
	return block == NONE || graph->blocks[block].loop == head ? 0 : graph->blocks[block].runs;
}

// Blocks are counted, not edges. But a loop is entered no more often than the blocks that lead into it run,
// nor more often than those that it leads to.
static struct loop_size size_of(const struct graph *graph, int head, int candidates)
{
	double instructions = 0, runs_before = 0, runs_after = 0;
	for (int i = 0; i < candidates; i++) {
		const struct loop_block *block = &graph->blocks[graph->queue[i]];
		const struct node *node = &graph->nodes[graph->queue[i]];
		if (block->loop != head)
			continue;
		instructions += block->runs * block->instructions;
		for (int edge = node->first_edge_in; edge != NONE; edge = next_edge(graph, edge))
			runs_before += runs_outside(graph, edge / EDGES, head);
		for (int kind = 0; kind < EDGES; kind++)
			runs_after += runs_outside(graph, node->successors[kind], head);
	}
	return (struct loop_size){instructions, fmin(runs_before, runs_after)};
}

// The block that enters a loop may hold its first iteration.
static double iterations_of(const struct graph *graph, int head)
{
	double iterations = graph->blocks[head].runs;
	for (int i = head - 1; i >= 0 && graph->blocks[i].end > graph->blocks[head].start; i--)
		iterations += graph->blocks[i].exit == BLOCK_COUNTS_UNITS ? 0 : graph->blocks[i].runs;
	return iterations;
}

static void give_to_parent(struct graph *graph, int head, int parent, int candidates)
{
	for (int i = 0; i < candidates; i++)
		if (graph->blocks[graph->queue[i]].loop == head)
			graph->blocks[graph->queue[i]].loop = parent;
}

static void find_loop(struct graph *graph, int head)
{
	int parent = graph->blocks[head].loop;
	int candidates = search_backward(graph, head);
	if (candidates == 0)
		return;
	bool takes_all = search_forward(graph, head, graph->queue + candidates);
	for (int i = 0; i < candidates; i++)
		if (takes_all || graph->nodes[graph->queue[i]].reached_from == head)
			graph->blocks[graph->queue[i]].loop = head;
	if (takes_all)
		graph->blocks[head].loop = head;
	find_latch(graph, head);
	// The edges of a switch are unknown, and so are the entries of a loop that holds one.
	if (takes_all)
		return;
	struct loop_size size = size_of(graph, head, candidates);
	graph->blocks[head].trip_count = size.entries > 0 ? iterations_of(graph, head) / size.entries : 0;
	if (parent != NO_LOOP && size.instructions > 0 &&
	    size.instructions < SHORT_LOOP_INSTRUCTIONS * size.entries)
		give_to_parent(graph, head, parent, candidates);
}

// The block that enters a loop runs on through its first iteration. It goes where most of its code belongs.
static void adopt_first_iterations(struct loop_block *blocks, int count)
{
	for (int i = 0; i < count; i++) {
		uint64_t middle = blocks[i].start + (blocks[i].end - blocks[i].start) / 2;
		for (int later = i + 1; later < count && blocks[later].start <= middle; later++)
			if (middle < blocks[later].end && blocks[later].loop > blocks[i].loop)
				blocks[i].loop = blocks[later].loop;
	}
}

void loops_find(struct loop_block *blocks, size_t count)
{
	struct graph graph = {blocks, xcalloc(count, sizeof(struct node)), (int)count,
			      xcalloc(2 * count, sizeof(int))};
	connect_blocks(&graph);
	for (int i = 0; i < graph.count; i++)
		blocks[i].loop = NO_LOOP;
	// An inner loop has the higher head, so it comes later and keeps its blocks.
	for (int head = 0; head < graph.count; head++)
		find_loop(&graph, head);
	adopt_first_iterations(blocks, graph.count);
	free(graph.queue);
	free(graph.nodes);
}
