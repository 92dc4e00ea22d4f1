// SPDX-License-Identifier: GPL-2.0
/*
 * The worst window of a loss curve, for many window lengths in fixed memory.
 *
 * With L(t) the loss up to t, the window of length W that ends at t lost
 * L(t) - L(t - W). Level k keeps the last 512 values of L, one for every 4^k
 * quanta, and a window uses the finest level that reaches back far enough. So
 * unless it is shorter than 111 quanta, it is at least 111 steps long, and
 * rounding its length and its place to a step costs under 0.01 together.
 *
 * L is 0 before the start. A window that reaches back past the start then
 * loses no more than the first whole one, and needs no special case.
 */
#include "grid.h"

#define SLOT(step)	((step) % MUTASTAT_GRID_SLOTS)
#define BLOCK		MUTASTAT_GRID_BLOCK
/* Leaves room to write a block of steps before judging it, and to round a window's start. */
#define MAX_STEPS	(MUTASTAT_GRID_SLOTS - BLOCK - 4)

static u64 shift_rounded(u64 value, unsigned int shift)
{
	return (value + (1ULL << shift >> 1)) >> shift;
}

/* @windows must outlive @grid, and be at most 444 * 4^9 quanta long. */
void mutastat_grid_init(struct mutastat_grid *grid, const struct mutastat_windows *windows,
			unsigned int quantum_shift)
{
	unsigned int i, k = 0;

	memset(grid, 0, sizeof(*grid));
	grid->windows = windows;
	grid->quantum_shift = quantum_shift;
	for (i = 0; i < windows->count; i++) {
		u64 steps;

		for (;;) {
			steps = shift_rounded(windows->ticks[i], quantum_shift + 2 * k);
			if (steps <= MAX_STEPS || k == MUTASTAT_GRID_LEVELS - 1)
				break;
			grid->levels[++k].first = i;
		}
		grid->level_of[i] = k;
		grid->steps[i] = steps ?: 1;
		grid->levels[k].end = i + 1;
	}
	grid->nr_levels = k + 1;
}

/* Offers the windows that end at steps @first to @last, which are at most a block. */
static void judge(struct mutastat_grid *grid, const struct mutastat_grid_level *level, u64 first,
		  u64 last)
{
	const u32 *lost = level->lost;
	unsigned int i;

	for (i = level->first; i < level->end; i++) {
		u32 steps = grid->steps[i], most = grid->worst[i].lost;
		u64 step = first;

		/* Usually not even all of them together lost more than the worst so far. */
		if (lost[SLOT(last)] - lost[SLOT(first - steps)] <= most)
			continue;
		/* In stretches over which neither end wraps round the ring. */
		while (step <= last) {
			const u32 *end = &lost[SLOT(step)], *start = &lost[SLOT(step - steps)];
			u64 count = MUTASTAT_GRID_SLOTS - max(SLOT(step), SLOT(step - steps)), j;

			count = min(count, last - step + 1);
			for (j = 0; j < count; j++) {
				if (__builtin_expect(end[j] - start[j] > most, 0)) {
					most = end[j] - start[j];
					grid->worst[i] = (struct mutastat_worst){ most, step + j };
				}
			}
			step += count;
		}
	}
}

static void write_level(struct mutastat_grid *grid, unsigned int k, u64 first, u64 last, u32 loss)
{
	struct mutastat_grid_level *level = &grid->levels[k];
	/*
	 * A window gets worse only as loss enters it, and one that lies wholly
	 * within this run is like any other that does.
	 */
	u64 last_judged = min(last, loss ? first + MAX_STEPS : first);
	u32 lost = (grid->lost + ((first << 2 * k) - grid->position) * loss) >> 2 * k;
	u64 step = first;

	while (step <= last_judged) {
		u64 from = step, to = min(from + BLOCK - 1, last_judged);

		for (; step <= to; step++, lost += loss)
			level->lost[SLOT(step)] = lost;
		judge(grid, level, from, to);
	}
	if (step + MUTASTAT_GRID_SLOTS <= last) {
		u64 skipped = last - step + 1 - MUTASTAT_GRID_SLOTS;

		step += skipped;
		lost += skipped * loss;
	}
	for (; step <= last; step++, lost += loss)
		level->lost[SLOT(step)] = lost;
}

static void write_run(struct mutastat_grid *grid, u64 quanta, u32 loss)
{
	unsigned int k;

	for (k = 0; k < grid->nr_levels; k++) {
		u64 first = (grid->position >> 2 * k) + 1;
		u64 last = (grid->position + quanta) >> 2 * k;

		if (first > last)
			break;
		write_level(grid, k, first, last, loss);
	}
	grid->position += quanta;
	grid->lost += quanta * loss;
}

static void write_recent(struct mutastat_grid *grid)
{
	u64 position = grid->position, lost = grid->lost;
	unsigned int k;

	for (k = 0; k < grid->nr_levels; k++) {
		struct mutastat_grid_level *level = &grid->levels[k];
		u64 first = (position >> 2 * k) + 1, last = (position + grid->nr_recent) >> 2 * k;
		const u32 *recent;
		u64 step;

		if (first > last)
			break;
		recent = &grid->recent[(first << 2 * k) - position];
		for (step = first; step <= last; step++)
			level->lost[SLOT(step)] = (lost + recent[(step - first) << 2 * k]) >> 2 * k;
		judge(grid, level, first, last);
	}
	grid->position += grid->nr_recent;
	grid->lost += grid->recent[grid->nr_recent];
	grid->nr_recent = 0;
}

static void write_pending(struct mutastat_grid *grid)
{
	if (grid->nr_recent)
		write_recent(grid);
	else if (grid->lossless)
		write_run(grid, grid->lossless, 0);
	grid->lossless = 0;
}

void mutastat_grid_feed_slowly(struct mutastat_grid *grid, u64 quanta, u32 loss)
{
	write_pending(grid);
	if (!loss)
		grid->lossless = quanta;
	else if (quanta <= BLOCK)
		mutastat_grid_add_recent(grid, quanta, loss);
	else
		write_run(grid, quanta, loss);
}

/* The ticks lost from tick @start, rounded to a step, to the end of what was fed. */
static u64 lost_since(const struct mutastat_grid *grid, unsigned int k, u64 start)
{
	unsigned int step_shift = grid->quantum_shift + 2 * k;
	u64 step = shift_rounded(start, step_shift);
	u32 lost;

	if (step > grid->position >> 2 * k)
		return 0;
	lost = (u32)(grid->lost >> 2 * k) - grid->levels[k].lost[SLOT(step)];
	return (u64)lost << step_shift >> MUTASTAT_LOSS_SHIFT;
}

/**
 * mutastat_grid_worst() - the worst window so far, in ticks
 * @grid: the curve
 * @window: the index of the window's length
 * @now: no earlier than the end of what was fed
 * @paused: how many ticks before @now were wholly lost and not fed
 *
 * Return: the window's loss and end.
 */
struct mutastat_worst mutastat_grid_worst(struct mutastat_grid *grid, unsigned int window,
					  u64 now, u64 paused)
{
	u64 length = grid->windows->ticks[window];
	u64 start = sub_or_zero(now, length);
	unsigned int k = grid->level_of[window];
	struct mutastat_worst worst;

	write_pending(grid);
	worst.lost = mul_u64_u64_div_u64(grid->worst[window].lost, length,
					 (u64)grid->steps[window] << MUTASTAT_LOSS_SHIFT);
	worst.end = grid->worst[window].end << (grid->quantum_shift + 2 * k);
	mutastat_worst_offer(&worst, min(length, paused + lost_since(grid, k, start)), now);
	return worst;
}
