// Programs that do little but allocate. The first argument chooses one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIVE = 64 };

struct node {
	struct node *next;
	long payload[3];
};

// Keeps a few blocks at a time, and touches only the first byte of each.
static long churn(long count, size_t least_bytes, size_t spread)
{
	static char *volatile live[LIVE];
	for (long i = 0; i < count; i++) {
		free(live[i % LIVE]);
		live[i % LIVE] = malloc(least_bytes + (size_t)i * 40 % spread);
		*live[i % LIVE] = 1;
	}
	return count;
}

static long grow(long count, size_t bytes)
{
	static struct node *list;
	for (long i = 0; i < count; i++) {
		struct node *node = malloc(bytes);
		*node = (struct node){list, {i}};
		list = node;
	}
	long sum = 0;
	for (const struct node *node = list; node; node = node->next)
		sum += node->payload[0];
	return sum;
}

int main(int argc, char **argv)
{
	const char *which = argc > 1 ? argv[1] : "";
	if (strcmp(which, "small-churn") == 0)
		printf("%ld\n", churn(100000000, 16, 256));
	else if (strcmp(which, "large-churn") == 0)
		printf("%ld\n", churn(10000000, 4096, 16384));
	else if (strcmp(which, "list") == 0)
		printf("%ld\n", grow(10000000, sizeof(struct node)));
	else if (strcmp(which, "rows") == 0)
		printf("%ld\n", grow(300000, 4096));
	else
		return 2;
}
