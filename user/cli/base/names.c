// SPDX-License-Identifier: GPL-2.0
#include <linux/mutastat.h>
#include <stddef.h>
#include <strings.h>

#include "base/names.h"

const char *const role_names[] = { "mutator", "gc", "jit", "service", NULL };
const char *const generation_names[] = { "global", "young", "old", NULL };
const char *const span_kind_names[] = { "pause", "stall", "work", "plain", NULL };
const char *const span_flag_names[] = {
	"collection", "main-only", "outlives-thread", "if-off-cpu", "idle", NULL
};

const char *const verb_names[] = {
	"begin", "end", "stopped", "label", "classify", "collected", NULL
};

const char *const collection_kind_names[] = {
	"global", "young", "bootstrap", "mixed", "full", "degenerated", "old-increment", NULL
};

const char *const blind_names[] = { "collector", "pauses", "stalls", "queues", NULL };
const char *const clock_names[] = { "counter", "monotonic", NULL };
const char *const thread_state_names[] = { "sleeping", "waiting", "running", "exited", NULL };
const char *const style_names[] = { "counter", "sampled", NULL };
const char *const interval_names[] = { "pauses", "stalls", "slices", "waits", NULL };

const struct usage_figure usage_figures[] = {
	{ "cpu_ns", MUTASTAT_A_USAGE_CPU_NS },
	{ "cycles", MUTASTAT_A_USAGE_CYCLES },
	{ "runtime_ns", MUTASTAT_A_USAGE_RUNTIME_NS },
	{ "user_ns", MUTASTAT_A_USAGE_USER_NS },
	{ "system_ns", MUTASTAT_A_USAGE_SYSTEM_NS },
	{ "wait_ns", MUTASTAT_A_USAGE_WAIT_NS },
	{ "switches", MUTASTAT_A_USAGE_SWITCHES },
	{ "core_cycles", MUTASTAT_A_USAGE_CORE_CYCLES },
	{ "instructions", MUTASTAT_A_USAGE_INSTRUCTIONS },
	{}
};

int name_index(const char *const *names, const char *word)
{
	for (int i = 0; names[i]; i++)
		if (!strcasecmp(names[i], word))
			return i;
	return -1;
}

const char *name_of(const char *const *names, unsigned int value)
{
	while (*names && value--)
		names++;
	return *names;
}
