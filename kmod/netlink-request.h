/* SPDX-License-Identifier: GPL-2.0 */
/* What every operation does: find its watch, check access, and begin and end messages. */
#ifndef MUTASTAT_NETLINK_REQUEST_H
#define MUTASTAT_NETLINK_REQUEST_H

#include "netlink.h"

extern struct genl_family mutastat_nl_family;

enum need { NEED_READ = 1, NEED_OWN = 2 };

/* Where a dump's next message goes. */
struct dump {
	struct sk_buff *skb;
	struct netlink_callback *cb;
};

/* In a dump's callback, the key to resume from. */
#define DUMP_KEY(cb) ((cb)->args[0])

/* Every attribute set that names a watch does so with the same attribute. */
static inline struct mutastat_watch *find_watch(const struct sk_buff *request, struct nlattr **attrs,
						enum need need, struct netlink_ext_ack *extack)
{
	const struct file *opener = mutastat_nl_opener(request);
	struct mutastat_watch *watch;
	int err;

	if (!attrs || !attrs[MUTASTAT_A_WATCH_ID]) {
		NL_SET_ERR_MSG(extack, "the request needs a watch's id");
		return ERR_PTR(-EINVAL);
	}
	watch = mutastat_watch_get(nla_get_u32(attrs[MUTASTAT_A_WATCH_ID]));
	if (!watch) {
		NL_SET_ERR_MSG(extack, "there is no such watch");
		return ERR_PTR(-ENOENT);
	}
	if (!pid_vnr(watch->pid)) {
		NL_SET_ERR_MSG(extack, "there is no such watch");
		err = -ENOENT;
	} else if (need & NEED_READ && !mutastat_may_read(opener, watch)) {
		NL_SET_ERR_MSG(extack, "reading that process takes its own user, or CAP_PERFMON");
		err = -EACCES;
	} else if (need & NEED_OWN && !mutastat_owns(opener, watch)) {
		NL_SET_ERR_MSG(extack, "only the watch's owner may change it");
		err = -EPERM;
	} else {
		return watch;
	}
	mutastat_watch_put(watch);
	return ERR_PTR(err);
}

/*
 * Puts @watch, once its figures are in @reply. The process may have run a setuid program
 * since find_watch(), and then they are taken back. Returns @err, or -EACCES.
 */
static inline int finish_reading(const struct sk_buff *request, struct mutastat_watch *watch,
				 struct sk_buff *reply, int err)
{
	if (reply && !mutastat_may_read(mutastat_nl_opener(request), watch)) {
		skb_trim(reply, 0);
		err = -EACCES;
	}
	mutastat_watch_put(watch);
	return err;
}

static inline struct sk_buff *reply_begin(struct genl_info *info, size_t size)
{
	struct sk_buff *reply = genlmsg_new(size, GFP_KERNEL);

	if (reply)
		genlmsg_put_reply(reply, info, &mutastat_nl_family, 0, info->genlhdr->cmd);
	return reply;
}

/* Sends @reply, or frees it if there was an error in filling it. */
static inline int reply_end(struct sk_buff *reply, struct genl_info *info, int err)
{
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	nlmsg_end(reply, nlmsg_hdr(reply));
	return genlmsg_reply(reply, info);
}

static inline void *dump_begin(const struct dump *dump)
{
	const struct nlmsghdr *request = dump->cb->nlh;

	return genlmsg_put(dump->skb, NETLINK_CB(dump->cb->skb).portid, request->nlmsg_seq,
			   &mutastat_nl_family, NLM_F_MULTI,
			   ((struct genlmsghdr *)nlmsg_data(request))->cmd);
}

static inline int dump_end(const struct dump *dump, void *header, int err)
{
	if (err)
		genlmsg_cancel(dump->skb, header);
	else
		genlmsg_end(dump->skb, header);
	return err;
}

/* A full buffer is not an error, unless not even one message fitted. */
static inline int dump_result(const struct sk_buff *skb, int err)
{
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

/* finish_reading() and the whole reply, where that is one number. */
static inline int finish_with_u64(const struct sk_buff *request, struct mutastat_watch *watch,
				  struct genl_info *info, int type, u64 value)
{
	struct sk_buff *reply = reply_begin(info, nla_total_size_64bit(sizeof(value)));
	int err = reply ? nla_put_u64_64bit(reply, type, value, MUTASTAT_A_WATCH_PAD) : -ENOMEM;

	return reply_end(reply, info, finish_reading(request, watch, reply, err));
}

/* Whether a dump over all watches, which may name just one, takes in @watch. */
static inline bool is_dumped(struct netlink_callback *cb, struct mutastat_watch *watch)
{
	struct nlattr **tb = compat_genl_dump_attrs(cb);

	if (tb && tb[MUTASTAT_A_WATCH_ID] && nla_get_u32(tb[MUTASTAT_A_WATCH_ID]) != watch->id)
		return false;
	return pid_vnr(watch->pid) && mutastat_may_read(mutastat_nl_opener(cb->skb), watch);
}

/* dump_end() in a dump over all watches, which leaves out one that has just become closed. */
static inline int dump_end_of(const struct dump *dump, struct mutastat_watch *watch, void *header,
			      int err)
{
	if (err || is_dumped(dump->cb, watch))
		return dump_end(dump, header, err);
	genlmsg_cancel(dump->skb, header);
	return 0;
}

#endif
