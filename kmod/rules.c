// SPDX-License-Identifier: GPL-2.0
/* The rules that give threads their roles. A NULL set has none. */
#include <linux/glob.h>
#include <linux/pid.h>
#include <linux/slab.h>

#include "rules.h"

struct mutastat_rules *mutastat_rules_alloc(unsigned int room)
{
	struct mutastat_rules *rules;

	rules = kvzalloc(struct_size(rules, list, room), GFP_KERNEL_ACCOUNT);
	if (rules)
		refcount_set(&rules->refs, 1);
	return rules;
}

struct mutastat_rules *mutastat_rules_get(struct mutastat_rules *rules)
{
	if (rules)
		refcount_inc(&rules->refs);
	return rules;
}

void mutastat_rules_put(struct mutastat_rules *rules)
{
	unsigned int i;

	if (!rules || !refcount_dec_and_test(&rules->refs))
		return;
	for (i = 0; i < rules->count; i++)
		put_pid(rules->list[i].pid);
	kvfree(rules);
}

/* Most patterns differ from a name in their first byte, which spares the call. */
static bool name_matches(const char *glob, const char *comm)
{
	return (*glob == *comm || *glob == '*' || *glob == '?' || *glob == '[' || *glob == '\\') &&
	       glob_match(glob, comm);
}

/* The first rule for @task under the name @comm, or MUTASTAT_NO_RULE. */
unsigned int mutastat_rules_match(const struct mutastat_rules *rules, struct task_struct *task,
				  const char *comm)
{
	unsigned int i;

	for (i = 0; rules && i < rules->count; i++) {
		const struct mutastat_rule *rule = &rules->list[i];

		if (rule->pid ? rule->pid == task_pid(task) : name_matches(rule->glob, comm))
			return i;
	}
	return MUTASTAT_NO_RULE;
}
