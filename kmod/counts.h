/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_COUNTS_H
#define MUTASTAT_COUNTS_H

#include "thread.h"

void __mutastat_counts_take(struct mutastat_cpu *cpu, struct mutastat_thread *thread);

/*
 * Gives what this CPU has counted since the last call to @thread, which has been on
 * it all that while. NULL begins a slice. Interrupts must be off.
 */
static __always_inline void mutastat_counts_take(struct mutastat_cpu *cpu,
						 struct mutastat_thread *thread)
{
	if (unlikely(cpu->counting))
		__mutastat_counts_take(cpu, thread);
}

void mutastat_counts_start(struct mutastat_watch *watch);
void mutastat_counts_stop(struct mutastat_watch *watch);
enum mutastat_pmu mutastat_counts_update(struct mutastat_watch *watch);
void mutastat_counts_by_role(const struct mutastat_watch *watch, struct mutastat_counts *roles);

#endif
