// SPDX-License-Identifier: GPL-2.0
/*
 * The table in which the hooks look tasks up. It is large and fixed, so that a
 * bystander almost always meets an empty bucket, at an address known in advance.
 * A record leaves it no later than its task's last switch, and is freed a grace
 * period after that.
 */
#include <linux/spinlock.h>

#include "record.h"

struct hlist_head mutastat_record_table[1 << RECORD_TABLE_BITS];

/* The innermost lock. Its callers have interrupts off. */
static DEFINE_RAW_SPINLOCK(table_lock);

void mutastat_record_hash(struct mutastat_record *record)
{
	raw_spin_lock(&table_lock);
	hlist_add_head_rcu(&record->node, mutastat_record_bucket(record->task));
	raw_spin_unlock(&table_lock);
}

/* Does nothing the second time. */
void mutastat_record_unhash(struct mutastat_record *record)
{
	raw_spin_lock(&table_lock);
	hlist_del_init_rcu(&record->node);
	raw_spin_unlock(&table_lock);
}
