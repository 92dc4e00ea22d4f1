/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_PMU_H
#define MUTASTAT_PMU_H

#include <linux/mutastat.h>
#include <linux/types.h>

enum { PMU_CYCLES, PMU_INSTRUCTIONS, NR_PMU_COUNTERS };

struct mutastat_counts {
	u64 of[NR_PMU_COUNTERS];
};

static inline void mutastat_counts_add(struct mutastat_counts *sum, const struct mutastat_counts *more)
{
	int i;

	for (i = 0; i < NR_PMU_COUNTERS; i++)
		sum->of[i] += data_race(more->of[i]);
}

bool mutastat_pmu_read(struct mutastat_counts *counts);
enum mutastat_pmu mutastat_pmu_get(void);
void mutastat_pmu_put(void);

#endif
