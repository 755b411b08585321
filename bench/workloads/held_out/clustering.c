// Rounds of k-means on two OpenMP threads.
#include <float.h>

#include "timed.h"

enum { POINTS = 1000000, DIMENSIONS = 16, CLUSTERS = 6, ROUNDS = 24 };

static float points[POINTS][DIMENSIONS], centres[CLUSTERS][DIMENSIONS];
static int cluster_of[POINTS];

KERNEL void scatter_points(void)
{
#pragma omp parallel for num_threads(2)
	for (long i = 0; i < POINTS; i++) {
		cluster_of[i] = (int)(i % CLUSTERS);
		for (int d = 0; d < DIMENSIONS; d++)
			points[i][d] = (float)scramble_below(i * DIMENSIONS + d, 1000);
	}
}

KERNEL void move_centres(void)
{
	float sums[CLUSTERS][DIMENSIONS] = {0}, counts[CLUSTERS] = {0};
#pragma omp parallel for num_threads(2) reduction(+ : sums, counts)
	for (long i = 0; i < POINTS; i++) {
		counts[cluster_of[i]]++;
		for (int d = 0; d < DIMENSIONS; d++)
			sums[cluster_of[i]][d] += points[i][d];
	}
	for (int cluster = 0; cluster < CLUSTERS; cluster++)
		for (int d = 0; d < DIMENSIONS; d++)
			centres[cluster][d] = sums[cluster][d] / (counts[cluster] + 1);
}

KERNEL void assign_points(void)
{
#pragma omp parallel for num_threads(2)
	for (long i = 0; i < POINTS; i++) {
		float least = FLT_MAX;
		for (int cluster = 0; cluster < CLUSTERS; cluster++) {
			float distance = 0;
#pragma omp simd reduction(+ : distance)
			for (int d = 0; d < DIMENSIONS; d++) {
				float gap = points[i][d] - centres[cluster][d];
				distance += gap * gap;
			}
			if (distance < least) {
				least = distance;
				cluster_of[i] = cluster;
			}
		}
	}
}

int main(void)
{
	TIMED(scatter_points);
	for (int round = 0; round < ROUNDS; round++) {
		TIMED(move_centres);
		TIMED(assign_points);
	}
}
