/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_CORE_GRID_H
#define MUTASTAT_CORE_GRID_H

#include "types.h"

#define MUTASTAT_LOSS_SHIFT	16
#define MUTASTAT_LOSS_ALL	(1U << MUTASTAT_LOSS_SHIFT)
#define MUTASTAT_GRID_SLOTS	512
#define MUTASTAT_GRID_LEVELS	10
#define MUTASTAT_GRID_BLOCK	64

struct mutastat_grid_level {
	/* The windows that this level serves: first, and one past the last. */
	u8 first, end;
	u32 lost[MUTASTAT_GRID_SLOTS];
};

struct mutastat_grid {
	const struct mutastat_windows *windows;
	unsigned int quantum_shift;
	unsigned int nr_levels;
	u64 position;		/* quanta written to the levels */
	u64 lossless;		/* quanta after them, not yet written */
	/* Or else a few quanta after them, as the loss up to the end of each. */
	unsigned int nr_recent;
	u32 recent[MUTASTAT_GRID_BLOCK + 1];
	u64 lost;		/* up to position, in 1/MUTASTAT_LOSS_ALL quanta */
	u8 level_of[MUTASTAT_MAX_WINDOWS];
	u32 steps[MUTASTAT_MAX_WINDOWS];
	struct mutastat_worst worst[MUTASTAT_MAX_WINDOWS];	/* in its level's units */
	struct mutastat_grid_level levels[MUTASTAT_GRID_LEVELS];
};

void mutastat_grid_init(struct mutastat_grid *grid, const struct mutastat_windows *windows,
			unsigned int quantum_shift);
void mutastat_grid_feed_slowly(struct mutastat_grid *grid, u64 quanta, u32 loss);
struct mutastat_worst mutastat_grid_worst(struct mutastat_grid *grid, unsigned int window,
					  u64 now, u64 paused);

static inline void mutastat_grid_add_recent(struct mutastat_grid *grid, u64 quanta, u32 loss)
{
	u32 *recent = &grid->recent[grid->nr_recent];

	for (grid->nr_recent += quanta; quanta; quanta--, recent++)
		recent[1] = recent[0] + loss;
}

/* Appends @quanta that each lost @loss of MUTASTAT_LOSS_ALL, at a cost bounded whatever @quanta. */
static inline void mutastat_grid_feed(struct mutastat_grid *grid, u64 quanta, u32 loss)
{
	if (!grid->nr_recent && !loss)
		grid->lossless += quanta;
	else if (grid->nr_recent && grid->nr_recent + quanta <= MUTASTAT_GRID_BLOCK)
		mutastat_grid_add_recent(grid, quanta, loss);
	else
		mutastat_grid_feed_slowly(grid, quanta, loss);
}

static inline void mutastat_grid_forget_worst(struct mutastat_grid *grid)
{
	memset(grid->worst, 0, sizeof(grid->worst));
}

#endif
