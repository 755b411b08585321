// A matrix product in panels, each packed before it is used.
#include "timed.h"

enum { N = 1920, DEPTH = 128, WIDTH = 384, ROWS = 4 };

static double a[N][N], b[N][N], c[N][N], panel[DEPTH][WIDTH];

KERNEL void fill(double matrix[N][N])
{
	for (int i = 0; i < N; i++)
		for (int j = 0; j < N; j++)
			matrix[i][j] = (i + 2 * j) % 7;
}

KERNEL void pack(int top, int left)
{
	for (int k = 0; k < DEPTH; k++)
		for (int j = 0; j < WIDTH; j++)
			panel[k][j] = b[top + k][left + j];
}

KERNEL void multiply(int top, int left)
{
	for (int i = 0; i < N; i++)
		for (int k = 0; k < DEPTH; k += ROWS)
			for (int j = 0; j < WIDTH; j++) {
				double sum = c[i][left + j];
				for (int row = k; row < k + ROWS; row++)
					sum += a[i][top + row] * panel[row][j];
				c[i][left + j] = sum;
			}
	keep(c);
}

int main(void)
{
	TIMED(fill, a);
	TIMED(fill, b);
	for (int left = 0; left < N; left += WIDTH)
		for (int top = 0; top < N; top += DEPTH) {
			TIMED(pack, top, left);
			TIMED(multiply, top, left);
		}
}
