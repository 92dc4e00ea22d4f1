// SPDX-License-Identifier: GPL-2.0
/* Plays a history to the curves, and works out by brute force what they should say. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "history.h"

/* An idle history of whole quanta. The caller frees its slots. */
struct history history_new(size_t length, unsigned int cpus)
{
	struct history history = { .cpus = cpus, .period = QUANTUM_SLOTS };

	history.length = (length + QUANTUM_SLOTS - 1) / QUANTUM_SLOTS * QUANTUM_SLOTS;
	history.slots = calloc(history.length, sizeof(*history.slots));
	assert(history.slots);
	return history;
}

void history_fill(struct history *history, size_t from, size_t length, struct slot slot)
{
	for (size_t i = from; i < min(from + length, history->length); i++)
		history->slots[i] = slot;
}

/* As the module does, take quanta in which nothing changes as one step. */
static size_t step_end(const struct history *history, size_t from, size_t to)
{
	size_t end = from;

	while (end < to && !memcmp(&history->slots[end], &history->slots[from], sizeof(struct slot)))
		end++;
	return max(end - end % QUANTUM_SLOTS, from + QUANTUM_SLOTS);
}

/* @from and @to are whole quanta. */
void history_play(const struct history *history, size_t from, size_t to,
		  struct mutastat_curves *curves)
{
	for (size_t end; from < to; from = end) {
		struct mutastat_load load = {};

		end = step_end(history, from, to);
		for (size_t i = from; i < end; i++) {
			const struct slot *slot = &history->slots[i];
			bool was_paused = i && slot[-1].paused;

			if (slot->paused && !was_paused)
				mutastat_curves_pause_begin(curves, ticks(i));
			if (!slot->paused && was_paused)
				mutastat_curves_pause_end(curves, ticks(i));
			load.running += ticks(slot->running);
			load.waiting += ticks(slot->waiting);
			load.collecting += ticks(slot->collecting);
			load.stalled += ticks(slot->stalled);
		}
		mutastat_curves_advance(curves, (end - from) / QUANTUM_SLOTS, &load, history->cpus);
	}
}

/* The definition of u, on the counts' means over the unpaused part of a period. */
static double utilization(const struct history *history, size_t from, size_t to,
			  enum mutastat_curve curve)
{
	double m = 0, w = 0, g = 0, s = 0, n = 0, cpus = history->cpus, lost;

	for (const struct slot *slot = history->slots + from; slot < history->slots + to; slot++) {
		if (slot->paused)
			continue;
		m += slot->running;
		w += slot->waiting;
		g += slot->collecting;
		s += slot->stalled;
		n++;
	}
	if (!n || curve == MUTASTAT_CURVE_PAUSE)
		return 1;
	if (curve == MUTASTAT_CURVE_CPU)
		return fmax(0, 1 - g / n / cpus);
	lost = fmin((s + fmin(w, g)) / n, fmax(0, cpus - m / n));
	return 1 - lost / fmax(1, m / n + lost);
}

/* The integral of u up to each slot. The caller frees it. */
double *oracle_integrate(const struct history *history, enum mutastat_curve curve)
{
	double *integral = calloc(history->length + 1, sizeof(*integral));

	assert(integral);
	for (size_t from = 0; from < history->length; from += history->period) {
		size_t to = min(from + history->period, history->length);
		double u = utilization(history, from, to, curve);

		for (size_t i = from; i < to; i++)
			integral[i + 1] = integral[i] + (history->slots[i].paused ? 0 : u);
	}
	return integral;
}

double oracle_mean(const double *integral, size_t start, size_t window)
{
	return (integral[start + window] - integral[start]) / window;
}

double oracle_mmu(const double *integral, size_t end, size_t window)
{
	double least = window;

	for (size_t i = window; i <= end; i++)
		least = min(least, integral[i] - integral[i - window]);
	return least / window;
}
