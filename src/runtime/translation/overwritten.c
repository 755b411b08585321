#include "runtime/translation/overwritten.h"

#include "runtime/translation/code_cache.h"

enum { KEPT_BLOCKS = 4096 };

static struct kept_block {
	struct block *block;
	struct fragment *fragments[VERSION_COUNT];
} kept_blocks[KEPT_BLOCKS];

static struct kept_block *place_for(uintptr_t pc, uint32_t checksum)
{
	return &kept_blocks[(pc ^ checksum) % KEPT_BLOCKS];
}

void overwritten_keep(struct block *block)
{
	struct kept_block *kept = place_for(block->pc, block->checksum);
	kept->block = block;
	// A longer superblock relies on other blocks, which may be dropped meanwhile.
	for (int version = 0; version < VERSION_COUNT; version++) {
		struct fragment *fragment = block->fragments[version];
		kept->fragments[version] = fragment && fragment->step_count == 1 ? fragment : NULL;
	}
}

struct block *overwritten_revive(uintptr_t pc, int length, uint32_t checksum)
{
	struct kept_block *kept = place_for(pc, checksum);
	struct block *block = kept->block;
	if (!block || block->pc != pc || block->length != length || block->checksum != checksum)
		return NULL;
	kept->block = NULL;
	block->is_dropped = false;
	block->was_rewritten = block->ends_superblock = true;
	for (int version = 0; version < VERSION_COUNT; version++) {
		if (kept->fragments[version])
			kept->fragments[version]->is_retired = false;
		__atomic_store_n(&block->fragments[version], kept->fragments[version], __ATOMIC_RELEASE);
	}
	return block;
}
