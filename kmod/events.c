// SPDX-License-Identifier: GPL-2.0
/*
 * A watch's recent events, in a ring that each reader follows with a cursor of
 * its own. Nobody waits for a slow reader: it sees a gap in the numbers. This is
 * not multicast, which could not check who may see a watch.
 */
#include <linux/slab.h>

#include "watch.h"

/* Readers hear of it when the worker next runs. */
void mutastat_event_add_locked(struct mutastat_watch *watch, const struct mutastat_event *event)
{
	struct mutastat_events *events = &watch->events;

	lockdep_assert_held(&watch->lock);
	if (!events->subscribers)
		return;
	events->ring[events->next % NR_EVENTS] = *event;
	WRITE_ONCE(events->next, events->next + 1);
}

void mutastat_event_add(struct mutastat_watch *watch, const struct mutastat_event *event)
{
	if (!mutastat_events_wanted(&watch->events))
		return;
	raw_spin_lock_irq(&watch->lock);
	mutastat_event_add_locked(watch, event);
	raw_spin_unlock_irq(&watch->lock);
}

/* Gets the first event still kept from *@sequence on, and sets that to its number. */
bool mutastat_event_get(struct mutastat_watch *watch, u64 *sequence, struct mutastat_event *event)
{
	struct mutastat_events *events = &watch->events;
	bool found;

	raw_spin_lock_irq(&watch->lock);
	*sequence = max(*sequence, sub_or_zero(events->next, NR_EVENTS));
	found = *sequence < events->next;
	if (found)
		*event = events->ring[*sequence % NR_EVENTS];
	raw_spin_unlock_irq(&watch->lock);
	return found;
}

void mutastat_events_announce(struct mutastat_watch *watch, bool last)
{
	if (last)
		/* Whoever sees the end sees the last event's number. */
		smp_store_release(&watch->events.ended, true);
	if (wq_has_sleeper(&watch->events.readers))
		wake_up_interruptible_all(&watch->events.readers);
}

/* Takes a reference to @watch. */
int mutastat_events_subscribe(struct mutastat_watch *watch, bool timeline)
{
	struct mutastat_events *events = &watch->events;
	struct mutastat_event *ring = kvcalloc(NR_EVENTS, sizeof(*ring), GFP_KERNEL_ACCOUNT);

	if (!ring)
		return -ENOMEM;
	kref_get(&watch->refs);
	raw_spin_lock_irq(&watch->lock);
	if (!events->ring)
		swap(events->ring, ring);
	WRITE_ONCE(events->subscribers, events->subscribers + 1);
	WRITE_ONCE(events->timeline_subscribers, events->timeline_subscribers + timeline);
	/* Periodic samples are now wanted on time, even if the process sleeps. */
	if (!watch->threads.closed)
		mutastat_cells_hurry(&watch->cells);
	raw_spin_unlock_irq(&watch->lock);
	kvfree(ring);
	return 0;
}

void mutastat_events_unsubscribe(struct mutastat_watch *watch, bool timeline)
{
	raw_spin_lock_irq(&watch->lock);
	WRITE_ONCE(watch->events.subscribers, watch->events.subscribers - 1);
	WRITE_ONCE(watch->events.timeline_subscribers, watch->events.timeline_subscribers - timeline);
	raw_spin_unlock_irq(&watch->lock);
	mutastat_watch_put(watch);
}
