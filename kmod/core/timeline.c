// SPDX-License-Identifier: GPL-2.0
/*
 * A timeline in fixed memory, after Paradyn's time histogram.
 *
 * Every series has the same 1,000 half-open bins. When time outruns them, all
 * fold together: neighbours merge and the width doubles. A counter spreads a
 * value over its interval's bins and folds by sum, so its total never changes.
 * A sampled series sets those bins and folds by the mean of the ones that are set.
 *
 * To rebuild a series from saved bins, make a timeline of their width and copy
 * them into a new series.
 */
#include "timeline.h"

#define NS_PER_SECOND 1000000000ULL

void mutastat_timeline_init(struct mutastat_timeline *timeline, struct mutastat_series *room,
			    u64 bin_ns)
{
	*timeline = (struct mutastat_timeline){
		.bin_ns = bin_ns,
		.first_changed = MUTASTAT_BINS,
		.series = room,
	};
}

static void clear_from(struct mutastat_series *series, unsigned int bin)
{
	memset(series->bins + bin, series->style == MUTASTAT_STYLE_SAMPLED ? 0xff : 0,
	       (MUTASTAT_BINS - bin) * sizeof(series->bins[0]));
}

/* The owner's array must have room. */
struct mutastat_series *mutastat_timeline_new_series(struct mutastat_timeline *timeline,
						     enum mutastat_style style, u64 capacity)
{
	struct mutastat_series *series = &timeline->series[timeline->nr_series++];

	series->style = style;
	series->capacity = style == MUTASTAT_STYLE_COUNTER ? capacity : 0;
	clear_from(series, 0);
	return series;
}

/* Sampled values are below 2^63. A half rounds to even, so that folds do not drift. */
static u64 merged(const struct mutastat_series *series, u64 a, u64 b)
{
	if (series->style == MUTASTAT_STYLE_COUNTER)
		return a + b;
	if (a == MUTASTAT_UNSET || b == MUTASTAT_UNSET)
		return min(a, b);
	return (a + b + ((a + b) >> 1 & 1)) >> 1;
}

static void fold(struct mutastat_timeline *timeline)
{
	struct mutastat_series *series;
	size_t bin;

	for (series = timeline->series; series < timeline->series + timeline->nr_series; series++) {
		for (bin = 0; bin < MUTASTAT_BINS / 2; bin++)
			series->bins[bin] = merged(series, series->bins[2 * bin],
						   series->bins[2 * bin + 1]);
		clear_from(series, MUTASTAT_BINS / 2);
	}
	timeline->bin_ns *= 2;
	timeline->folds++;
	if (timeline->first_changed < MUTASTAT_BINS)
		timeline->first_changed /= 2;
}

/* Folds until a bin holds @time. */
void mutastat_timeline_reach(struct mutastat_timeline *timeline, u64 time)
{
	while (time >= timeline->bin_ns * MUTASTAT_BINS)
		fold(timeline);
}

/* How much of [@from, @to) lies in @bin. */
static u64 overlap(u64 bin_ns, u64 bin, u64 from, u64 to)
{
	return sub_or_zero(min(to, (bin + 1) * bin_ns), max(from, bin * bin_ns));
}

/* Moves what is over the capacity in bins @first to @last back. Returns the earliest changed. */
static unsigned int smooth(struct mutastat_series *series, u64 bin_ns, unsigned int first,
			   unsigned int last)
{
	u64 room;
	unsigned int bin;

	/* A capacity too large to work out holds anything. */
	if (fls64(series->capacity) + fls64(bin_ns) > 92)
		return first;
	room = mul_u64_u64_div_u64(series->capacity, bin_ns, NS_PER_SECOND);
	/* Rounded up, or a small capacity would send everything to the first bin. */
	room += room * NS_PER_SECOND != series->capacity * bin_ns;
	for (bin = last; bin && (bin > first || series->bins[bin] > room); bin--) {
		u64 excess = sub_or_zero(series->bins[bin], room);

		series->bins[bin] -= excess;
		series->bins[bin - 1] += excess;
	}
	return bin;
}

/**
 * mutastat_timeline_add() - give a series a value
 * @timeline: which folds if it has to
 * @series: one of its own
 * @from: the start of the value's interval
 * @to: its end; if that is @from, the value is a point
 * @value: what to spread, the remainder going to the last bin, or what to set
 */
void mutastat_timeline_add(struct mutastat_timeline *timeline, struct mutastat_series *series,
			   u64 from, u64 to, u64 value)
{
	u64 latest = to > from ? to - 1 : from, left = value;
	unsigned int first, last, bin;

	mutastat_timeline_reach(timeline, latest);
	first = div64_u64(from, timeline->bin_ns);
	last = div64_u64(latest, timeline->bin_ns);
	if (series->style == MUTASTAT_STYLE_SAMPLED) {
		for (bin = first; bin <= last; bin++)
			series->bins[bin] = value;
	} else {
		for (bin = first; bin < last; bin++) {
			u64 share = mul_u64_u64_div_u64(value, overlap(timeline->bin_ns, bin, from, to),
							to - from);

			series->bins[bin] += share;
			left -= share;
		}
		series->bins[last] += left;
		if (series->capacity)
			first = smooth(series, timeline->bin_ns, first, last);
	}
	timeline->first_changed = min(timeline->first_changed, first);
}

/**
 * mutastat_series_between() - a series' value between two times, the edge bins pro rata
 * @series: the series
 * @bin_ns: its timeline's
 * @from: the start
 * @to: the end
 * @now: where the last bin, which is still filling, ends so far
 *
 * Return: a counter's sum; the mean over time of a sampled series' bins that are
 * set, or MUTASTAT_UNSET if none is.
 */
u64 mutastat_series_between(const struct mutastat_series *series, u64 bin_ns, u64 from, u64 to,
			    u64 now)
{
	bool sampled = series->style == MUTASTAT_STYLE_SAMPLED;
	u64 whole = 0, parts = 0, set_ns = 0, bin;

	to = min(to, now);
	for (bin = 0; sampled && bin < MUTASTAT_BINS; bin++)
		if (series->bins[bin] != MUTASTAT_UNSET)
			set_ns += overlap(bin_ns, bin, from, to);
	for (bin = 0; bin < MUTASTAT_BINS && bin * bin_ns < to; bin++) {
		u64 part = overlap(bin_ns, bin, from, to), value = series->bins[bin];
		u64 of = sampled ? set_ns : overlap(bin_ns, bin, 0, now), share;

		if (!part || (sampled && value == MUTASTAT_UNSET))
			continue;
		share = mul_u64_u64_div_u64(value, part, of);
		whole += share;
		/* What the division dropped. The products wrap alike. */
		if (sampled)
			parts += value * part - share * of;
		if (sampled && parts >= of) {
			parts -= of;
			whole++;
		}
	}
	if (!sampled)
		return whole;
	return set_ns ? whole + (parts >= set_ns - set_ns / 2) : MUTASTAT_UNSET;
}
