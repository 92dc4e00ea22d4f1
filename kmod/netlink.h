/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_NETLINK_H
#define MUTASTAT_NETLINK_H

#include <net/genetlink.h>
#include <net/sock.h>

#include "netlink-gen.h"
#include "snapshot.h"

/* The socket that a request came through, whose opener may not be its sender. */
static inline const struct file *mutastat_nl_opener(const struct sk_buff *request)
{
	return NETLINK_CB(request).sk->sk_socket->file;
}

/* netlink-parse.c */
int mutastat_nl_configure(struct mutastat_watch *watch, struct genl_info *info);
int mutastat_nl_add_probes(struct mutastat_watch *watch, const struct file *opener,
			   struct genl_info *info);

/* netlink-fill.c */
#define NL_PHASE_SIZE	152
#define NL_THREAD_SIZE	(SZ_512 + MUTASTAT_MAX_SPANS * NL_PHASE_SIZE)
#define NL_SERIES_SIZE	(SZ_512 + MUTASTAT_BINS * sizeof(u64))
#define NL_DISTRIBUTION_SIZE (SZ_256 + 2 * MUTASTAT_BUCKETS * sizeof(u64))

size_t mutastat_nl_watch_size(struct mutastat_watch *watch);
int mutastat_nl_put_watch(struct sk_buff *skb, struct mutastat_watch *watch, struct nlattr **request);
int mutastat_nl_put_series(struct sk_buff *skb, const struct mutastat_series_snapshot *series,
			   u64 from, u64 to);
int mutastat_nl_put_distribution(struct sk_buff *skb, u32 id,
				 const struct mutastat_distribution *from);
int mutastat_nl_put_event(struct sk_buff *skb, u64 sequence, const struct mutastat_event *event);
int mutastat_nl_put_thread(struct sk_buff *skb, const struct mutastat_thread_snapshot *thread);

int mutastat_netlink_init(void);
void mutastat_netlink_exit(void);

#endif
