// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family's operations. Documentation/netlink/specs/mutastat.yaml defines it. */
#include <linux/file.h>
#include <linux/module.h>

#include "device.h"
#include "netlink-request.h"

static int start_watch(struct mutastat_watch *watch, struct sk_buff *skb, struct genl_info *info)
{
	struct sk_buff *reply;
	int err;

	err = mutastat_nl_configure(watch, info) ?:
	      mutastat_watch_start(watch, info->attrs[MUTASTAT_A_WATCH_PMU], info->extack);
	if (err)
		return err;
	err = mutastat_nl_add_probes(watch, mutastat_nl_opener(skb), info);
	if (!err) {
		reply = reply_begin(info, nla_total_size(sizeof(u32)));
		err = reply ? reply_end(reply, info,
					nla_put_u32(reply, MUTASTAT_A_WATCH_ID, watch->id)) :
			      -ENOMEM;
	}
	if (err)
		mutastat_watch_delete(watch);
	return err;
}

int mutastat_nl_watch_new_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr **tb = info->attrs;
	struct mutastat_watch *watch;
	struct file *owner = NULL;
	int err;

	if (!tb[MUTASTAT_A_WATCH_PID] ||
	    !tb[MUTASTAT_A_WATCH_OWNER_FD] == !tb[MUTASTAT_A_WATCH_PINNED]) {
		GENL_SET_ERR_MSG(info, "a new watch needs a pid, and either owner-fd or pinned");
		return -EINVAL;
	}
	if (tb[MUTASTAT_A_WATCH_OWNER_FD]) {
		owner = mutastat_device_get(nla_get_u32(tb[MUTASTAT_A_WATCH_OWNER_FD]));
		if (!owner) {
			GENL_SET_ERR_MSG(info, "owner-fd is not a descriptor of /dev/mutastat");
			return -EBADF;
		}
	}
	watch = mutastat_watch_alloc(mutastat_nl_opener(skb), nla_get_u32(tb[MUTASTAT_A_WATCH_PID]),
				     info->extack);
	err = PTR_ERR_OR_ZERO(watch);
	if (!err) {
		watch->owner = owner;
		err = start_watch(watch, skb, info);
		mutastat_watch_put(watch);
	}
	if (owner)
		fput(owner);
	return err;
}

int mutastat_nl_watch_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mutastat_watch *watch = find_watch(skb, info->attrs, NEED_READ | NEED_OWN,
						  info->extack);
	int err;

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	/* Probes first: a description must not promise what could not be placed. */
	err = mutastat_nl_add_probes(watch, mutastat_nl_opener(skb), info) ?:
	      mutastat_nl_configure(watch, info);
	mutastat_watch_put(watch);
	return err;
}

int mutastat_nl_watch_reset_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mutastat_watch *watch = find_watch(skb, info->attrs, NEED_READ | NEED_OWN,
						  info->extack);

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	mutex_lock(&watch->mutex);
	mutastat_watch_reset(watch, NULL);
	mutex_unlock(&watch->mutex);
	mutastat_watch_put(watch);
	return 0;
}

int mutastat_nl_watch_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mutastat_watch *watch = find_watch(skb, info->attrs, NEED_OWN, info->extack);

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	mutastat_watch_delete(watch);
	mutastat_watch_put(watch);
	return 0;
}

int mutastat_nl_watch_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mutastat_watch *watch = find_watch(skb, info->attrs, NEED_READ, info->extack);
	struct sk_buff *reply;
	int err = -ENOMEM;

	if (IS_ERR(watch))
		return PTR_ERR(watch);
	reply = reply_begin(info, mutastat_nl_watch_size(watch));
	if (reply)
		err = mutastat_nl_put_watch(reply, watch, info->attrs);
	return reply_end(reply, info, finish_reading(skb, watch, reply, err));
}

/* Netlink's own buffers may be too small for even one watch. */
int mutastat_nl_watch_get_start(struct netlink_callback *cb)
{
	struct mutastat_watch *watch;
	unsigned long id;

	for (id = 0; (watch = mutastat_watch_get_next(&id)); id++) {
		if (is_dumped(cb, watch))
			cb->min_dump_alloc = max_t(u32, cb->min_dump_alloc,
						   nlmsg_total_size(mutastat_nl_watch_size(watch)));
		mutastat_watch_put(watch);
	}
	return 0;
}

static int dump_watch(const struct dump *dump, struct mutastat_watch *watch)
{
	struct nlattr **tb = compat_genl_dump_attrs(dump->cb);
	void *header;

	if (!is_dumped(dump->cb, watch))
		return 0;
	header = dump_begin(dump);
	if (!header)
		return -EMSGSIZE;
	return dump_end_of(dump, watch, header, mutastat_nl_put_watch(dump->skb, watch, tb));
}

int mutastat_nl_watch_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump dump = { skb, cb };
	struct mutastat_watch *watch;
	unsigned long id;
	int err = 0;

	for (id = DUMP_KEY(cb); !err && (watch = mutastat_watch_get_next(&id)); id++) {
		DUMP_KEY(cb) = id;
		err = dump_watch(&dump, watch);
		mutastat_watch_put(watch);
	}
	return dump_result(skb, err);
}

struct thread_request {
	pid_t tid;
	struct sk_buff *reply;
};

static int put_matching_thread(const struct mutastat_thread_snapshot *thread, void *arg)
{
	struct thread_request *request = arg;

	return thread->tid == request->tid ? mutastat_nl_put_thread(request->reply, thread) ?: 1 : 0;
}

int mutastat_nl_thread_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mutastat_thread_cursor cursor = {};
	struct thread_request request;
	struct mutastat_watch *watch;
	int ret = -ENOMEM;

	if (GENL_REQ_ATTR_CHECK(info, MUTASTAT_A_THREAD_TID))
		return -EINVAL;
	watch = find_watch(skb, info->attrs, NEED_READ, info->extack);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	request.tid = nla_get_u32(info->attrs[MUTASTAT_A_THREAD_TID]);
	request.reply = reply_begin(info, NL_THREAD_SIZE);
	if (request.reply)
		ret = mutastat_snapshot_threads(watch, &cursor, put_matching_thread, &request);
	ret = finish_reading(skb, watch, request.reply, ret);
	if (!ret) {
		GENL_SET_ERR_MSG(info, "the process has no such thread");
		ret = -ESRCH;
	}
	return reply_end(request.reply, info, min(ret, 0));
}

static struct mutastat_thread_cursor *thread_cursor(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct mutastat_thread_cursor) > sizeof(cb->ctx));
	return (void *)cb->ctx;
}

int mutastat_nl_thread_get_start(struct netlink_callback *cb)
{
	struct nlattr **tb = compat_genl_dump_attrs(cb);

	cb->min_dump_alloc = NL_THREAD_SIZE;
	if (tb && tb[MUTASTAT_A_THREAD_BUSIEST])
		thread_cursor(cb)->busiest = nla_get_u32(tb[MUTASTAT_A_THREAD_BUSIEST]);
	return 0;
}

static int dump_thread(const struct mutastat_thread_snapshot *thread, void *arg)
{
	const struct dump *dump = arg;
	void *header = dump_begin(dump);

	return header ? dump_end(dump, header, mutastat_nl_put_thread(dump->skb, thread)) : -EMSGSIZE;
}

int mutastat_nl_thread_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mutastat_watch *watch = find_watch(cb->skb, compat_genl_dump_attrs(cb), NEED_READ,
						  cb->extack);
	struct dump dump = { skb, cb };
	int err;

	BUILD_BUG_ON((int)MUTASTAT_A_THREAD_ID != (int)MUTASTAT_A_WATCH_ID);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	err = mutastat_snapshot_threads(watch, thread_cursor(cb), dump_thread, &dump);
	return dump_result(skb, finish_reading(cb->skb, watch, skb, err));
}

struct genl_family mutastat_nl_family __ro_after_init = {
	.name = MUTASTAT_FAMILY_NAME,
	.version = MUTASTAT_FAMILY_VERSION,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = mutastat_nl_ops,
	.n_ops = ARRAY_SIZE(mutastat_nl_ops),
};

int __init mutastat_netlink_init(void)
{
	return genl_register_family(&mutastat_nl_family);
}

void mutastat_netlink_exit(void)
{
	genl_unregister_family(&mutastat_nl_family);
}
