// Transposes in tiles: to another matrix, and in place.
#include "timed.h"

enum { TILE = 24, N = 200 * TILE, ROUNDS = 4 };

static double first[N][N], second[N][N];

KERNEL void fill(void)
{
	for (int i = 0; i < N; i++)
		for (int j = 0; j < N; j++)
			first[i][j] = i - j;
}

KERNEL void copy_transposed(void)
{
	for (int top = 0; top < N; top += TILE)
		for (int left = 0; left < N; left += TILE)
			for (int i = top; i < top + TILE; i++)
				for (int j = left; j < left + TILE; j++)
					second[i][j] = first[j][i];
	keep(second);
}

KERNEL void transpose_in_place(void)
{
	for (int top = 0; top < N; top += TILE)
		for (int left = 0; left <= top; left += TILE)
			for (int i = top; i < top + TILE; i++)
				for (int j = left; j < left + TILE && j < i; j++) {
					double lower = second[i][j];
					second[i][j] = second[j][i];
					second[j][i] = lower;
				}
	keep(second);
}

int main(void)
{
	TIMED(fill);
	for (int round = 0; round < ROUNDS; round++) {
		TIMED(copy_transposed);
		TIMED(transpose_in_place);
	}
}
