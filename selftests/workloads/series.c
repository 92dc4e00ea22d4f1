// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds series of its own through the library. Each line of input is "VERB VALUE NS LIMIT NAME",
 * and is answered by the call's result.
 */
#include <mutastat.h>
#include <stdio.h>

static int feed(const char *verb, const char *name, uint64_t value, uint64_t ns, uint64_t limit)
{
	if (!strcmp(verb, "set"))
		return mutastat_series_set(name, value, ns);
	if (!strcmp(verb, "smooth"))
		return mutastat_series_add_smoothed(name, value, ns, limit);
	return mutastat_series_add(name, value, ns);
}

int main(void)
{
	unsigned long value, ns, limit;
	char verb[16], name[128];
	int result = mutastat_set_role(MUTASTAT_MUTATOR);

	while (printf("%d\n", result) > 0 && !fflush(stdout) &&
	       scanf("%15s %lu %lu %lu %127[^\n]", verb, &value, &ns, &limit, name) == 5)
		result = feed(verb, name, value, ns, limit);
	return 0;
}
