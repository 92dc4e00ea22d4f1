/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/mutastat.yaml */
/* YNL-GEN kernel header */

#ifndef _LINUX_MUTASTAT_GEN_H
#define _LINUX_MUTASTAT_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <uapi/linux/mutastat.h>

/* Common nested types */
extern const struct nla_policy mutastat_action_nl_policy[MUTASTAT_A_ACTION_COLLECTION_FLAG + 1];
extern const struct nla_policy mutastat_operand_nl_policy[MUTASTAT_A_OPERAND_EQUALS + 1];
extern const struct nla_policy mutastat_probe_nl_policy[MUTASTAT_A_PROBE_CAPPED + 1];
extern const struct nla_policy mutastat_rule_nl_policy[MUTASTAT_A_RULE_GENERATION + 1];

extern const struct nla_policy mutastat_watch_new_nl_policy[MUTASTAT_A_WATCH_PMU + 1];

extern const struct nla_policy mutastat_watch_set_nl_policy[MUTASTAT_A_WATCH_EPOCH_NS + 1];

extern const struct nla_policy mutastat_watch_get_do_nl_policy[MUTASTAT_A_WATCH_LEAN + 1];

extern const struct nla_policy mutastat_watch_reset_nl_policy[MUTASTAT_A_WATCH_ID + 1];

extern const struct nla_policy mutastat_watch_del_nl_policy[MUTASTAT_A_WATCH_ID + 1];

extern const struct nla_policy mutastat_thread_get_do_nl_policy[MUTASTAT_A_THREAD_BUSIEST + 1];

extern const struct nla_policy mutastat_collection_get_do_nl_policy[MUTASTAT_A_EVENT_SEQUENCE + 1];

extern const struct nla_policy mutastat_watch_subscribe_nl_policy[MUTASTAT_A_WATCH_TIMELINE + 1];

extern const struct nla_policy mutastat_event_get_do_nl_policy[MUTASTAT_A_EVENT_SEQUENCE + 1];

extern const struct nla_policy mutastat_series_get_do_nl_policy[MUTASTAT_A_SERIES_TO_NS + 1];

extern const struct nla_policy mutastat_distribution_get_do_nl_policy[MUTASTAT_A_DISTRIBUTION_WANTED + 1];

/* Ops table for mutastat */
extern const struct genl_ops mutastat_nl_ops[11];

int mutastat_nl_watch_get_start(struct netlink_callback *cb);
int mutastat_nl_thread_get_start(struct netlink_callback *cb);
int mutastat_nl_series_get_start(struct netlink_callback *cb);
int mutastat_nl_distribution_get_start(struct netlink_callback *cb);
int mutastat_nl_series_get_done(struct netlink_callback *cb);

int mutastat_nl_watch_new_doit(struct sk_buff *skb, struct genl_info *info);
int mutastat_nl_watch_set_doit(struct sk_buff *skb, struct genl_info *info);
int mutastat_nl_watch_get_doit(struct sk_buff *skb, struct genl_info *info);
int mutastat_nl_watch_get_dumpit(struct sk_buff *skb,
				 struct netlink_callback *cb);
int mutastat_nl_watch_reset_doit(struct sk_buff *skb, struct genl_info *info);
int mutastat_nl_watch_del_doit(struct sk_buff *skb, struct genl_info *info);
int mutastat_nl_thread_get_doit(struct sk_buff *skb, struct genl_info *info);
int mutastat_nl_thread_get_dumpit(struct sk_buff *skb,
				  struct netlink_callback *cb);
int mutastat_nl_collection_get_doit(struct sk_buff *skb,
				    struct genl_info *info);
int mutastat_nl_collection_get_dumpit(struct sk_buff *skb,
				      struct netlink_callback *cb);
int mutastat_nl_watch_subscribe_doit(struct sk_buff *skb,
				     struct genl_info *info);
int mutastat_nl_event_get_doit(struct sk_buff *skb, struct genl_info *info);
int mutastat_nl_event_get_dumpit(struct sk_buff *skb,
				 struct netlink_callback *cb);
int mutastat_nl_series_get_doit(struct sk_buff *skb, struct genl_info *info);
int mutastat_nl_series_get_dumpit(struct sk_buff *skb,
				  struct netlink_callback *cb);
int mutastat_nl_distribution_get_doit(struct sk_buff *skb,
				      struct genl_info *info);
int mutastat_nl_distribution_get_dumpit(struct sk_buff *skb,
					struct netlink_callback *cb);

#endif /* _LINUX_MUTASTAT_GEN_H */
