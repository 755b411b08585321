// Monte Carlo transport through a voxel grid, where chance and material decide each particle's next event.
#include "timed.h"

enum { SIDE = 160, VOXELS = SIDE * SIDE * SIDE, HISTORIES = 30000, BATCHES = 22 };

static struct voxel {
	uint16_t absorbing, scattering;
	float dose;
} voxels[VOXELS];
static float total_dose[VOXELS];

KERNEL void track(long batch)
{
	static const int strides[] = {1, -1, SIDE, -SIDE, SIDE * SIDE, -SIDE * SIDE};
	uint64_t draw = (uint64_t)batch << 40;
	for (long history = 0; history < HISTORIES; history++) {
		long at = scramble_below(draw++, VOXELS), stride = strides[scramble_below(draw++, 6)];
		float energy = 1;
		for (; at >= 0 && at < VOXELS && energy > 0.01f; at += stride) {
			uint32_t chance = scramble_below(draw++, 1000);
			if (chance < voxels[at].absorbing) {
				voxels[at].dose += energy;
				break;
			}
			if (chance < voxels[at].scattering) {
				voxels[at].dose += 0.2f * energy;
				energy *= 0.8f;
				stride = strides[scramble_below(draw++, 6)];
			}
		}
	}
}

KERNEL void tally(void)
{
	for (long at = 0; at < VOXELS; at++) {
		total_dose[at] += voxels[at].dose;
		voxels[at].dose = 0;
	}
}

int main(void)
{
	for (long at = 0; at < VOXELS; at++)
		voxels[at] =
			(struct voxel){scramble_below(at / 16, 30), 100 + scramble_below(at / 64, 400), 0};
	for (long batch = 1; batch <= BATCHES; batch++) {
		TIMED(track, batch);
		TIMED(tally);
	}
	keep(total_dose);
}
