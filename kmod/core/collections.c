// SPDX-License-Identifier: GPL-2.0
/*
 * What each collection cost, and which generation to grow.
 *
 * With G the collector's CPU time, M that of everything else and P the CPUs,
 * GCU = dG / (P dt) and MU = dM / (P dt), over the time since the previous
 * record. A collection that is interrupted makes none, so the next one bears
 * its cost. Periodic samples have a baseline of their own, and average the
 * mutator's share dM / (dM + dG).
 */
#include "collections.h"

static void measure(const struct mutastat_collections *state, const struct mutastat_totals *then,
		    const struct mutastat_totals *now, unsigned int cpus,
		    struct mutastat_period *period)
{
	u64 capacity;

	period->end = now->time;
	period->duration = sub_or_zero(now->time, then->time);
	capacity = max(period->duration * cpus, (u64)1);
	period->gcu_ppm = ppm_of(sub_or_zero(now->gc, then->gc), capacity);
	period->mu_ppm = ppm_of(sub_or_zero(now->other, then->other), capacity);
	period->has_averages = state->nr_shares;
	period->mean_ppm = state->mean_ppm;
	period->average_ppm = state->average_ppm;
}

/* Goes by each generation's CPU since the last advice, which may have changed their sizes. */
static enum mutastat_advice advise(struct mutastat_collections *state,
				   const struct mutastat_totals *now)
{
	u64 young = sub_or_zero(now->young, state->advised.young);
	u64 old = sub_or_zero(now->old, state->advised.old);

	if (!state->nr_shares || state->average_ppm >= state->goal_ppm)
		return MUTASTAT_ADVICE_NONE;
	state->advised = *now;
	return old > young ? MUTASTAT_ADVICE_GROW_OLD : MUTASTAT_ADVICE_GROW_YOUNG;
}

/**
 * mutastat_collections_end() - a collection, or an increment of old marking, has ended
 * @state: the process's
 * @now: its totals
 * @cpus: P
 * @record: comes with the id, kind and flag, and gets the rest
 *
 * Return: whether there is a record. The first collection only sets the baseline.
 */
bool mutastat_collections_end(struct mutastat_collections *state, const struct mutastat_totals *now,
			      unsigned int cpus, struct mutastat_period *record)
{
	bool has_baseline = state->count;

	/* A degenerated collection that was upgraded to a full one is reported as both. */
	if (has_baseline && record->kind == MUTASTAT_COLLECTION_KIND_DEGENERATED &&
	    state->last_kind == MUTASTAT_COLLECTION_KIND_FULL && state->last_id == record->id)
		return false;
	measure(state, &state->recorded, now, cpus, record);
	record->advice = MUTASTAT_ADVICE_NONE;
	if (record->kind == MUTASTAT_COLLECTION_KIND_OLD_INCREMENT)
		return has_baseline;
	if (has_baseline)
		record->advice = advise(state, now);
	state->count++;
	state->last_id = record->id;
	state->last_kind = record->kind;
	state->recorded = *now;
	return has_baseline;
}

static void add_share(struct mutastat_collections *state, u32 share_ppm)
{
	u32 sum = 0, i;

	state->average_ppm = state->nr_shares ? (state->average_ppm + share_ppm) / 2 : share_ppm;
	state->shares_ppm[state->nr_shares++ % MUTASTAT_SAMPLES_IN_MEAN] = share_ppm;
	for (i = 0; i < MUTASTAT_SAMPLES_IN_MEAN && i < state->nr_shares; i++)
		sum += state->shares_ppm[i];
	state->mean_ppm = sum / i;
}

/* A period in which the process never ran has no share, and leaves the averages alone. */
void mutastat_collections_sample(struct mutastat_collections *state,
				 const struct mutastat_totals *now, unsigned int cpus,
				 struct mutastat_period *sample)
{
	u64 other = sub_or_zero(now->other, state->sampled.other);
	u64 gc = sub_or_zero(now->gc, state->sampled.gc);

	if (other + gc)
		add_share(state, ppm_of(other, other + gc));
	*sample = (struct mutastat_period){};
	measure(state, &state->sampled, now, cpus, sample);
	state->sampled = *now;
}
