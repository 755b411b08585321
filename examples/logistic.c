// Iterates the logistic map, x = r * (x - x*x), from many starting points at once. They fit in the vector
// registers and do not depend on each other, so only the speed of arithmetic limits the loop.

enum { POINTS = 48, STEPS = 200000000 };

static const double rate = 2.5;

int main(void)
{
	double x[POINTS];
	for (int i = 0; i < POINTS; i++)
		x[i] = (i + 1.0) / (POINTS + 1);
	for (int step = 0; step < STEPS; step++) {
		for (int i = 0; i < POINTS; i++)
			x[i] = rate * (x[i] - x[i] * x[i]);
		// This keeps gcc from swapping the loops, which would leave one scalar chain at a time.
		__asm__ volatile("");
	}

	// Every point settles at 1 - 1/r.
	for (int i = 0; i < POINTS; i++)
		if (x[i] < 0.599 || x[i] > 0.601)
			return 1;
	return 0;
}
