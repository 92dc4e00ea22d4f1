// SPDX-License-Identifier: GPL-2.0
/* Built in each way that a user might: as C and C++, shared, static and compiled out. */
#include <mutastat.h>
#include <stdio.h>

int main(void)
{
	int span = mutastat_span("consumer", MUTASTAT_PLAIN);
	uint64_t cycles = mutastat_thread_cycles();
	struct mutastat_phases phases;

	if (mutastat_begin(span) || mutastat_end(span))
		return 1;
	mutastat_phases_thread(&phases);
	printf("%s %d %d\n", mutastat_clock_source(), mutastat_thread_cycles() > cycles,
	       (int)phases.spans[span].count);
	return 0;
}
