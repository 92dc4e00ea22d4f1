// SPDX-License-Identifier: GPL-2.0
/* The operations on a watch's past: events, collections, the timeline and distributions. */
#include "device.h"
#include "netlink-request.h"

static int subscribe(struct sk_buff *skb, struct mutastat_watch *watch, struct genl_info *info,
		     struct sk_buff *reply)
{
	u64 sequence = READ_ONCE(watch->events.next);
	int err;

	/* As in finish_reading(). */
	if (!mutastat_may_read(mutastat_nl_opener(skb), watch))
		return -EACCES;
	err = mutastat_device_follow(nla_get_u32(info->attrs[MUTASTAT_A_WATCH_OWNER_FD]), watch,
				     sequence, info->attrs[MUTASTAT_A_WATCH_TIMELINE]);
	if (err == -EBADF || err == -EBUSY)
		GENL_SET_ERR_MSG(info, "owner-fd must be a descriptor of /dev/mutastat that follows no watch yet");
	if (err == -EDQUOT)
		GENL_SET_ERR_MSG(info, "a user can follow 64 watches, or more with CAP_PERFMON");
	return err ?: nla_put_u64_64bit(reply, MUTASTAT_A_WATCH_SEQUENCE, sequence,
					MUTASTAT_A_WATCH_PAD);
}

int mutastat_nl_watch_subscribe_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mutastat_watch *watch;
	struct sk_buff *reply;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, MUTASTAT_A_WATCH_OWNER_FD))
		return -EINVAL;
	watch = find_watch(skb, info->attrs, NEED_READ, info->extack);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	/* First, since a subscription cannot be taken back. */
	reply = reply_begin(info, nla_total_size_64bit(sizeof(u64)));
	err = reply ? subscribe(skb, watch, info, reply) : -ENOMEM;
	mutastat_watch_put(watch);
	return reply_end(reply, info, err);
}

static int get_sequence(struct sk_buff *skb, struct genl_info *info, bool of_records)
{
	struct mutastat_watch *watch = find_watch(skb, info->attrs, NEED_READ, info->extack);
	u64 sequence;

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	sequence = of_records ? data_race(watch->meter.nr_records) : READ_ONCE(watch->events.next);
	return finish_with_u64(skb, watch, info, MUTASTAT_A_EVENT_SEQUENCE, sequence);
}

int mutastat_nl_collection_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return get_sequence(skb, info, true);
}

int mutastat_nl_event_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return get_sequence(skb, info, false);
}

static int dump_event(u64 sequence, const struct mutastat_event *event, void *arg)
{
	const struct dump *dump = arg;
	void *header = dump_begin(dump);

	if (!header || dump_end(dump, header, mutastat_nl_put_event(dump->skb, sequence, event)))
		return -EMSGSIZE;
	DUMP_KEY(dump->cb) = sequence + 1;
	return 0;
}

static int dump_events(struct sk_buff *skb, struct netlink_callback *cb,
		       int (*visit_all)(struct mutastat_watch *, u64, mutastat_event_visitor *, void *))
{
	struct nlattr **tb = compat_genl_dump_attrs(cb);
	struct mutastat_watch *watch = find_watch(cb->skb, tb, NEED_READ, cb->extack);
	struct dump dump = { skb, cb };
	u64 first = DUMP_KEY(cb);
	int err;

	BUILD_BUG_ON((int)MUTASTAT_A_EVENT_ID != (int)MUTASTAT_A_WATCH_ID);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	if (!first && tb[MUTASTAT_A_EVENT_SEQUENCE])
		first = nla_get_u64(tb[MUTASTAT_A_EVENT_SEQUENCE]);
	err = visit_all(watch, first, dump_event, &dump);
	return dump_result(skb, finish_reading(cb->skb, watch, skb, err));
}

int mutastat_nl_collection_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_events(skb, cb, mutastat_snapshot_collections);
}

int mutastat_nl_event_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_events(skb, cb, mutastat_snapshot_events);
}

int mutastat_nl_series_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mutastat_watch *watch = find_watch(skb, info->attrs, NEED_READ, info->extack);
	u64 bin_ns;

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	mutex_lock(&watch->mutex);
	mutastat_meter_run(watch);
	bin_ns = data_race(watch->history.timeline.bin_ns);
	mutex_unlock(&watch->mutex);
	return finish_with_u64(skb, watch, info, MUTASTAT_A_SERIES_BIN_NS, bin_ns);
}

/* The dump is of one snapshot, since the timeline may fold between two of its buffers. */
#define DUMP_TIMELINE(cb) (*(struct mutastat_timeline_snapshot **)&(cb)->args[1])

int mutastat_nl_series_get_start(struct netlink_callback *cb)
{
	struct mutastat_watch *watch = find_watch(cb->skb, compat_genl_dump_attrs(cb), NEED_READ,
						  cb->extack);
	const struct file *opener = mutastat_nl_opener(cb->skb);
	struct mutastat_timeline_snapshot *timeline;

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	cb->min_dump_alloc = NL_SERIES_SIZE;
	timeline = mutastat_snapshot_timeline(watch, opener);
	/* As in finish_reading(). */
	if (!IS_ERR(timeline) && !mutastat_may_read(opener, watch)) {
		mutastat_snapshot_timeline_free(timeline);
		timeline = ERR_PTR(-EACCES);
	}
	mutastat_watch_put(watch);
	if (timeline == ERR_PTR(-EDQUOT))
		NL_SET_ERR_MSG(cb->extack, OUT_OF_MEMORY_MESSAGE);
	DUMP_TIMELINE(cb) = timeline;
	return PTR_ERR_OR_ZERO(timeline);
}

int mutastat_nl_series_get_done(struct netlink_callback *cb)
{
	mutastat_snapshot_timeline_free(DUMP_TIMELINE(cb));
	return 0;
}

int mutastat_nl_series_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct mutastat_timeline_snapshot *timeline = DUMP_TIMELINE(cb);
	struct nlattr **tb = compat_genl_dump_attrs(cb);
	u64 from = tb[MUTASTAT_A_SERIES_FROM_NS] ? nla_get_u64(tb[MUTASTAT_A_SERIES_FROM_NS]) : 0;
	u64 to = tb[MUTASTAT_A_SERIES_TO_NS] ? nla_get_u64(tb[MUTASTAT_A_SERIES_TO_NS]) : U64_MAX;
	struct dump dump = { skb, cb };

	for (; DUMP_KEY(cb) < timeline->count; DUMP_KEY(cb)++) {
		const struct mutastat_series_snapshot *series = &timeline->series[DUMP_KEY(cb)];
		void *header = dump_begin(&dump);

		if (!header || dump_end(&dump, header, mutastat_nl_put_series(skb, series, from, to)))
			return dump_result(skb, -EMSGSIZE);
	}
	return 0;
}

static u32 wanted_intervals(struct nlattr **tb)
{
	u32 all = GENMASK(MUTASTAT_INTERVAL_MAX, 0);

	if (!tb || !tb[MUTASTAT_A_DISTRIBUTION_WANTED])
		return all;
	return (nla_get_u32(tb[MUTASTAT_A_DISTRIBUTION_WANTED]) & all) ?: all;
}

int mutastat_nl_distribution_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mutastat_watch *watch = find_watch(skb, info->attrs, NEED_READ, info->extack);
	struct mutastat_distribution *distribution;
	struct sk_buff *reply;
	int err;

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	distribution = kvmalloc(sizeof(*distribution), GFP_KERNEL);
	reply = reply_begin(info, NL_DISTRIBUTION_SIZE);
	if (!distribution || !reply) {
		err = -ENOMEM;
	} else if (mutastat_snapshot_distribution(watch, __ffs(wanted_intervals(info->attrs)),
						  distribution)) {
		err = mutastat_nl_put_distribution(reply, watch->id, distribution);
	} else {
		GENL_SET_ERR_MSG(info, "the watch cannot see those; its blind-reason says why");
		err = -ENODATA;
	}
	kvfree(distribution);
	return reply_end(reply, info, finish_reading(skb, watch, reply, err));
}

int mutastat_nl_distribution_get_start(struct netlink_callback *cb)
{
	struct nlattr **tb = compat_genl_dump_attrs(cb);
	struct mutastat_watch *watch;

	cb->min_dump_alloc = NL_DISTRIBUTION_SIZE;
	if (!tb || !tb[MUTASTAT_A_DISTRIBUTION_ID])
		return 0;
	/* Or a refusal would look like a watch that can see nothing. */
	watch = find_watch(cb->skb, tb, NEED_READ, cb->extack);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	mutastat_watch_put(watch);
	return 0;
}

/* In a dump of distributions, the first interval to resume from in the watch DUMP_KEY(). */
#define DUMP_INTERVAL(cb) ((cb)->args[1])

static int dump_distributions(const struct dump *dump, struct mutastat_watch *watch,
			      struct mutastat_distribution *scratch)
{
	struct netlink_callback *cb = dump->cb;
	u32 wanted = wanted_intervals(compat_genl_dump_attrs(cb));

	if (DUMP_KEY(cb) != watch->id)
		DUMP_INTERVAL(cb) = 0;
	DUMP_KEY(cb) = watch->id;
	if (!is_dumped(cb, watch))
		return 0;
	for (; DUMP_INTERVAL(cb) <= MUTASTAT_INTERVAL_MAX; DUMP_INTERVAL(cb)++) {
		void *header;

		if (!(wanted & BIT(DUMP_INTERVAL(cb))) ||
		    !mutastat_snapshot_distribution(watch, DUMP_INTERVAL(cb), scratch))
			continue;
		header = dump_begin(dump);
		if (!header ||
		    dump_end_of(dump, watch, header,
				mutastat_nl_put_distribution(dump->skb, watch->id, scratch)))
			return -EMSGSIZE;
	}
	return 0;
}

int mutastat_nl_distribution_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mutastat_distribution *scratch = kvmalloc(sizeof(*scratch), GFP_KERNEL);
	struct dump dump = { skb, cb };
	struct mutastat_watch *watch;
	unsigned long id;
	int err = 0;

	if (!scratch)
		return -ENOMEM;
	for (id = DUMP_KEY(cb); !err && (watch = mutastat_watch_get_next(&id)); id++) {
		err = dump_distributions(&dump, watch, scratch);
		mutastat_watch_put(watch);
	}
	kvfree(scratch);
	return dump_result(skb, err);
}
