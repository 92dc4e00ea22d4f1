/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_RULES_H
#define MUTASTAT_RULES_H

#include <linux/mutastat.h>
#include <linux/refcount.h>
#include <linux/sched.h>

#define MUTASTAT_NO_RULE	U8_MAX
#define MUTASTAT_OWN_RULE	(U8_MAX - 1)	/* the thread said so itself */

struct mutastat_rule {
	struct pid *pid;	/* one thread, or else @glob */
	char glob[MUTASTAT_MAX_NAME_LEN + 1];
	u8 role;
	u8 generation;
};

/* Never changed once a watch has it. */
struct mutastat_rules {
	refcount_t refs;
	unsigned int count;
	bool has_tids;
	struct mutastat_rule list[];
};

struct mutastat_rules *mutastat_rules_alloc(unsigned int room);
struct mutastat_rules *mutastat_rules_get(struct mutastat_rules *rules);
void mutastat_rules_put(struct mutastat_rules *rules);
unsigned int mutastat_rules_match(const struct mutastat_rules *rules, struct task_struct *task,
				  const char *comm);

#endif
