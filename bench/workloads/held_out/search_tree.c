// An unbalanced binary tree, whose top stays in cache while its leaves do not.
#include "timed.h"

enum { NODES = 800000, LOOKUPS = 200000, WALKS = 2 };

struct node {
	struct node *children[2];
	uint64_t key, payload[3];
};

static struct node nodes[NODES], *root;

static inline struct node **link_for(uint64_t key)
{
	struct node **link = &root;
	while (*link && (*link)->key != key)
		link = &(*link)->children[key > (*link)->key];
	return link;
}

KERNEL void insert_all(void)
{
	for (long i = 0; i < NODES; i++) {
		nodes[i].key = scramble(i);
		struct node **link = link_for(nodes[i].key);
		if (!*link)
			*link = &nodes[i];
	}
}

KERNEL void look_up(void)
{
	for (long i = 0; i < LOOKUPS; i++)
		(*link_for(scramble(scramble_below(i, NODES))))->payload[0]++;
}

KERNEL void sum_in_order(const struct node *node, uint64_t *sum)
{
	for (; node; node = node->children[1]) {
		sum_in_order(node->children[0], sum);
		*sum += node->payload[0];
	}
}

int main(void)
{
	uint64_t sum = 0;
	TIMED(insert_all);
	TIMED(look_up);
	for (int walk = 0; walk < WALKS; walk++)
		TIMED(sum_in_order, root, &sum);
	keep(&sum);
}
