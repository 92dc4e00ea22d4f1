// SPDX-License-Identifier: GPL-2.0
/* Recent MMU, against every window that ended in the last two epochs. */
#include <math.h>
#include <stdlib.h>

#include <kselftest_harness.h>

#include "history.h"

#define EPOCH	(2 * SECOND / QUANTUM_SLOTS * QUANTUM_SLOTS)
#define EPOCHS	12
#define SEEDS	10
#define EXACT	1.1e-6
#define CLOSE	0.02

static const size_t lengths[] = { 20 * MS, 100 * MS, SECOND };
static struct mutastat_point points[MUTASTAT_MAX_WINDOWS][MUTASTAT_NR_CURVES];
static struct mutastat_curves curves;

/* Half the epochs are quiet. Pauses and collector work fall anywhere in the rest. */
static struct history new_history(void)
{
	static const struct slot events[] = { { .paused = true }, { .waiting = 1, .collecting = 1 } };
	struct history history = history_new(EPOCHS * EPOCH, 1);

	history_fill(&history, 0, history.length, (struct slot){ .running = 1 });
	for (size_t from = 0; from < history.length; from += EPOCH)
		for (int count = lrand48() % 2 * 4; count; count--)
			history_fill(&history, from + lrand48() % EPOCH, 1 + lrand48() % (200 * MS >> count),
				     events[lrand48() % 2]);
	return history;
}

static void check(struct __test_metadata *_metadata, const double *integral, int curve,
		  size_t since, size_t now)
{
	double tolerance = curve == MUTASTAT_CURVE_PAUSE ? EXACT : CLOSE;

	for (size_t window = 0; window < ARRAY_SIZE(lengths); window++) {
		size_t length = lengths[window], first = sub_or_zero(since, length);
		double recent = oracle_mmu(integral + first, now - first, length);
		double ever = oracle_mmu(integral, now, length);
		const struct mutastat_point *point = &points[window][curve];

		ASSERT_TRUE(fabs(recent - point->recent_ppm / 1e6) <= tolerance)
			TH_LOG("curve %d, window %zu, at %zu: %u ppm, not %f", curve, window, now,
			       point->recent_ppm, recent);
		ASSERT_TRUE(fabs(ever - point->mmu_ppm / 1e6) <= tolerance);
	}
}

static void play(struct __test_metadata *_metadata, const struct history *history, int curve)
{
	double *integral = oracle_integrate(history, curve);
	struct mutastat_windows windows = {};
	size_t began = 0, last_began = 0;

	for (; windows.count < ARRAY_SIZE(lengths); windows.count++)
		windows.ticks[windows.count] = ticks(lengths[windows.count]);
	memset(&curves, 0xa5, sizeof(curves));
	mutastat_curves_init(&curves, &windows, QUANTUM_SHIFT);
	for (size_t now = EPOCH; now <= history->length; now += EPOCH) {
		history_play(history, now - EPOCH, now, &curves);
		mutastat_curves_read(&curves, true, points);
		check(_metadata, integral, curve, last_began, now);
		mutastat_curves_new_epoch(&curves);
		last_began = began;
		/* A pause that is open belongs wholly to the new epoch. */
		for (began = now; began && history->slots[began - 1].paused;)
			began--;
	}
	free(integral);
}

TEST(forgets_old_epochs_while_the_minimum_stays)
{
	for (long seed = 0; seed < SEEDS; seed++) {
		struct history history;

		srand48(seed);
		history = new_history();
		for (int curve = 0; curve < MUTASTAT_NR_CURVES; curve++)
			play(_metadata, &history, curve);
		free(history.slots);
	}
}

TEST_HARNESS_MAIN
