// SPDX-License-Identifier: GPL-2.0
/*
 * The exact worst window of the pause curve.
 *
 * A window whose end lies inside a pause loses no less when slid right, and
 * one whose end lies between pauses no less when slid left. So some worst
 * window ends where a pause ends, or now, and only those are tried.
 */
#include "pauses.h"

#define SLOT(index) ((index) % MUTASTAT_PAUSES_KEPT)

/* @windows must outlive @pauses. */
void mutastat_pauses_init(struct mutastat_pauses *pauses, const struct mutastat_windows *windows)
{
	memset(pauses, 0, sizeof(*pauses));
	pauses->windows = windows;
}

static u64 end_of(const struct mutastat_pauses *pauses, u64 index)
{
	u64 after = index + 1 == pauses->count ? pauses->paused :
						 pauses->ring[SLOT(index + 1)].paused_before;

	return pauses->ring[SLOT(index)].start + after - pauses->ring[SLOT(index)].paused_before;
}

/* The ticks paused since @start. *@oldest moves up to the first pause that ends after it. */
static u64 paused_since(const struct mutastat_pauses *pauses, u64 *oldest, u64 start)
{
	u64 index = max(*oldest, sub_or_zero(pauses->count, MUTASTAT_PAUSES_KEPT));

	while (index < pauses->count && end_of(pauses, index) <= start)
		index++;
	*oldest = index;
	if (index == pauses->count)
		return 0;
	return pauses->paused - pauses->ring[SLOT(index)].paused_before -
	       sub_or_zero(start, pauses->ring[SLOT(index)].start);
}

/* Pauses come in order, and do not overlap. */
void mutastat_pauses_add(struct mutastat_pauses *pauses, u64 start, u64 end)
{
	unsigned int i;

	if (pauses->count >= MUTASTAT_PAUSES_KEPT)
		pauses->dropped_end = end_of(pauses, pauses->count - MUTASTAT_PAUSES_KEPT);
	pauses->ring[SLOT(pauses->count)].start = start;
	pauses->ring[SLOT(pauses->count)].paused_before = pauses->paused;
	pauses->paused += end - start;
	pauses->count++;

	for (i = 0; i < pauses->windows->count; i++) {
		u64 from = sub_or_zero(end, pauses->windows->ticks[i]);

		if (from < pauses->dropped_end)
			pauses->overfull |= 1U << i;
		mutastat_worst_offer(&pauses->worst[i],
				     paused_since(pauses, &pauses->oldest[i], from), end);
	}
}

/**
 * mutastat_pauses_worst() - the worst window so far
 * @pauses: the curve
 * @window: the index of the window's length
 * @now: no earlier than the last pause's end
 * @paused: the length of a pause in progress at @now
 * @worst: the result
 *
 * Return: false if the window has held more pauses than are kept, so that
 * @worst is only a lower bound.
 */
bool mutastat_pauses_worst(const struct mutastat_pauses *pauses, unsigned int window,
			   u64 now, u64 paused, struct mutastat_worst *worst)
{
	u64 length = pauses->windows->ticks[window];
	u64 oldest = pauses->oldest[window], start = sub_or_zero(now, length);

	*worst = pauses->worst[window];
	mutastat_worst_offer(worst, min(length, paused + paused_since(pauses, &oldest, start)), now);
	return !(pauses->overfull & 1U << window);
}
