// Breadth-first searches of a graph whose edges are mostly, but not all, short.
#include "timed.h"

enum { VERTICES = 2400000, MOST_EDGES = 14, NEARBY = 5000, SEARCHES = 2, UNSEEN = -1 };

static uint32_t first_edge[VERTICES + 1], targets[VERTICES * MOST_EDGES], queue[VERTICES];
static int32_t depths[VERTICES];

KERNEL void connect(void)
{
	uint32_t edge = 0;
	for (uint32_t vertex = 0; vertex < VERTICES; vertex++) {
		for (uint32_t left = 1 + scramble_below(vertex, MOST_EDGES); left > 0; left--, edge++)
			targets[edge] =
				(vertex + scramble_below(edge, edge % 5 ? NEARBY : VERTICES)) % VERTICES;
		first_edge[vertex + 1] = edge;
	}
}

KERNEL void search(uint32_t root)
{
	for (uint32_t vertex = 0; vertex < VERTICES; vertex++)
		depths[vertex] = UNSEEN;
	depths[root] = 0;
	queue[0] = root;
	for (uint32_t done = 0, length = 1; done < length; done++) {
		uint32_t from = queue[done];
		for (uint32_t edge = first_edge[from]; edge < first_edge[from + 1]; edge++)
			if (depths[targets[edge]] == UNSEEN) {
				depths[targets[edge]] = depths[from] + 1;
				queue[length++] = targets[edge];
			}
	}
	keep(depths);
}

int main(void)
{
	TIMED(connect);
	for (int i = 0; i < SEARCHES; i++)
		TIMED(search, scramble_below(i, VERTICES));
}
