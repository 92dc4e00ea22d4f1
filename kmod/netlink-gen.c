// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT)
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/mutastat.yaml */
/* YNL-GEN kernel source */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "netlink-gen.h"

#include <uapi/linux/mutastat.h>

/* Common nested types */
const struct nla_policy mutastat_action_nl_policy[MUTASTAT_A_ACTION_COLLECTION_FLAG + 1] = {
	[MUTASTAT_A_ACTION_VERB] = NLA_POLICY_MAX(NLA_U32, 5),
	[MUTASTAT_A_ACTION_SPAN] = { .type = NLA_NUL_STRING, .len = 63, },
	[MUTASTAT_A_ACTION_KIND] = NLA_POLICY_MAX(NLA_U32, 3),
	[MUTASTAT_A_ACTION_FLAGS] = NLA_POLICY_MASK(NLA_U32, 0x1f),
	[MUTASTAT_A_ACTION_GENERATION] = NLA_POLICY_MAX(NLA_U32, 2),
	[MUTASTAT_A_ACTION_WHEN] = NLA_POLICY_NESTED(mutastat_operand_nl_policy),
	[MUTASTAT_A_ACTION_COLLECTION_KIND] = NLA_POLICY_MAX(NLA_U32, 6),
	[MUTASTAT_A_ACTION_COLLECTION_ID] = NLA_POLICY_NESTED(mutastat_operand_nl_policy),
	[MUTASTAT_A_ACTION_COLLECTION_FLAG] = NLA_POLICY_NESTED(mutastat_operand_nl_policy),
};

const struct nla_policy mutastat_operand_nl_policy[MUTASTAT_A_OPERAND_EQUALS + 1] = {
	[MUTASTAT_A_OPERAND_REGISTER] = { .type = NLA_U32, },
	[MUTASTAT_A_OPERAND_DISPLACEMENT] = { .type = NLA_S32, },
	[MUTASTAT_A_OPERAND_SIZE] = NLA_POLICY_MAX(NLA_U32, 8),
	[MUTASTAT_A_OPERAND_MASK] = { .type = NLA_U64, },
	[MUTASTAT_A_OPERAND_EQUALS] = { .type = NLA_U64, },
};

const struct nla_policy mutastat_probe_nl_policy[MUTASTAT_A_PROBE_CAPPED + 1] = {
	[MUTASTAT_A_PROBE_NAME] = { .type = NLA_NUL_STRING, .len = 255, },
	[MUTASTAT_A_PROBE_FD] = { .type = NLA_U32, },
	[MUTASTAT_A_PROBE_OFFSET] = { .type = NLA_U64, },
	[MUTASTAT_A_PROBE_SEMAPHORE] = { .type = NLA_U64, },
	[MUTASTAT_A_PROBE_AT_RETURN] = { .type = NLA_FLAG, },
	[MUTASTAT_A_PROBE_ACTION] = NLA_POLICY_NESTED(mutastat_action_nl_policy),
	[MUTASTAT_A_PROBE_HITS] = { .type = NLA_U64, },
	[MUTASTAT_A_PROBE_MAX_RATE] = { .type = NLA_U32, },
	[MUTASTAT_A_PROBE_BLIND] = NLA_POLICY_MASK(NLA_U32, 0xf),
	[MUTASTAT_A_PROBE_CAPPED] = { .type = NLA_FLAG, },
};

const struct nla_policy mutastat_rule_nl_policy[MUTASTAT_A_RULE_GENERATION + 1] = {
	[MUTASTAT_A_RULE_GLOB] = { .type = NLA_NUL_STRING, .len = 63, },
	[MUTASTAT_A_RULE_TID] = { .type = NLA_U32, },
	[MUTASTAT_A_RULE_ROLE] = NLA_POLICY_MAX(NLA_U32, 3),
	[MUTASTAT_A_RULE_GENERATION] = NLA_POLICY_MAX(NLA_U32, 2),
};

/* MUTASTAT_CMD_WATCH_NEW - do */
const struct nla_policy mutastat_watch_new_nl_policy[MUTASTAT_A_WATCH_PMU + 1] = {
	[MUTASTAT_A_WATCH_PID] = { .type = NLA_U32, },
	[MUTASTAT_A_WATCH_OWNER_FD] = { .type = NLA_U32, },
	[MUTASTAT_A_WATCH_PINNED] = { .type = NLA_FLAG, },
	[MUTASTAT_A_WATCH_PROFILE] = { .type = NLA_NUL_STRING, .len = 63, },
	[MUTASTAT_A_WATCH_LABEL] = { .type = NLA_NUL_STRING, .len = 255, },
	[MUTASTAT_A_WATCH_BLIND] = NLA_POLICY_MASK(NLA_U32, 0xf),
	[MUTASTAT_A_WATCH_BLIND_REASON] = { .type = NLA_NUL_STRING, .len = 255, },
	[MUTASTAT_A_WATCH_CPUS] = NLA_POLICY_MAX(NLA_U32, 8192),
	[MUTASTAT_A_WATCH_WINDOW_NS] = { .type = NLA_U64, },
	[MUTASTAT_A_WATCH_RULE] = NLA_POLICY_NESTED(mutastat_rule_nl_policy),
	[MUTASTAT_A_WATCH_PROBE] = NLA_POLICY_NESTED(mutastat_probe_nl_policy),
	[MUTASTAT_A_WATCH_SAMPLE_PERIOD_NS] = { .type = NLA_U64, },
	[MUTASTAT_A_WATCH_GOAL] = { .type = NLA_U32, },
	[MUTASTAT_A_WATCH_EPOCH_NS] = { .type = NLA_U64, },
	[MUTASTAT_A_WATCH_PMU] = { .type = NLA_FLAG, },
};

/* MUTASTAT_CMD_WATCH_SET - do */
const struct nla_policy mutastat_watch_set_nl_policy[MUTASTAT_A_WATCH_EPOCH_NS + 1] = {
	[MUTASTAT_A_WATCH_ID] = { .type = NLA_U32, },
	[MUTASTAT_A_WATCH_PROFILE] = { .type = NLA_NUL_STRING, .len = 63, },
	[MUTASTAT_A_WATCH_LABEL] = { .type = NLA_NUL_STRING, .len = 255, },
	[MUTASTAT_A_WATCH_BLIND] = NLA_POLICY_MASK(NLA_U32, 0xf),
	[MUTASTAT_A_WATCH_BLIND_REASON] = { .type = NLA_NUL_STRING, .len = 255, },
	[MUTASTAT_A_WATCH_CPUS] = NLA_POLICY_MAX(NLA_U32, 8192),
	[MUTASTAT_A_WATCH_WINDOW_NS] = { .type = NLA_U64, },
	[MUTASTAT_A_WATCH_RULE] = NLA_POLICY_NESTED(mutastat_rule_nl_policy),
	[MUTASTAT_A_WATCH_PROBE] = NLA_POLICY_NESTED(mutastat_probe_nl_policy),
	[MUTASTAT_A_WATCH_SAMPLE_PERIOD_NS] = { .type = NLA_U64, },
	[MUTASTAT_A_WATCH_GOAL] = { .type = NLA_U32, },
	[MUTASTAT_A_WATCH_EPOCH_NS] = { .type = NLA_U64, },
};

/* MUTASTAT_CMD_WATCH_GET - do */
const struct nla_policy mutastat_watch_get_do_nl_policy[MUTASTAT_A_WATCH_LEAN + 1] = {
	[MUTASTAT_A_WATCH_ID] = { .type = NLA_U32, },
	[MUTASTAT_A_WATCH_BRIEF] = { .type = NLA_FLAG, },
	[MUTASTAT_A_WATCH_LEAN] = { .type = NLA_FLAG, },
};

/* MUTASTAT_CMD_WATCH_RESET - do */
const struct nla_policy mutastat_watch_reset_nl_policy[MUTASTAT_A_WATCH_ID + 1] = {
	[MUTASTAT_A_WATCH_ID] = { .type = NLA_U32, },
};

/* MUTASTAT_CMD_WATCH_DEL - do */
const struct nla_policy mutastat_watch_del_nl_policy[MUTASTAT_A_WATCH_ID + 1] = {
	[MUTASTAT_A_WATCH_ID] = { .type = NLA_U32, },
};

/* MUTASTAT_CMD_THREAD_GET - do */
const struct nla_policy mutastat_thread_get_do_nl_policy[MUTASTAT_A_THREAD_BUSIEST + 1] = {
	[MUTASTAT_A_THREAD_ID] = { .type = NLA_U32, },
	[MUTASTAT_A_THREAD_TID] = { .type = NLA_U32, },
	[MUTASTAT_A_THREAD_BUSIEST] = NLA_POLICY_MAX(NLA_U32, 64),
};

/* MUTASTAT_CMD_COLLECTION_GET - do */
const struct nla_policy mutastat_collection_get_do_nl_policy[MUTASTAT_A_EVENT_SEQUENCE + 1] = {
	[MUTASTAT_A_EVENT_ID] = { .type = NLA_U32, },
	[MUTASTAT_A_EVENT_SEQUENCE] = { .type = NLA_U64, },
};

/* MUTASTAT_CMD_WATCH_SUBSCRIBE - do */
const struct nla_policy mutastat_watch_subscribe_nl_policy[MUTASTAT_A_WATCH_TIMELINE + 1] = {
	[MUTASTAT_A_WATCH_ID] = { .type = NLA_U32, },
	[MUTASTAT_A_WATCH_OWNER_FD] = { .type = NLA_U32, },
	[MUTASTAT_A_WATCH_TIMELINE] = { .type = NLA_FLAG, },
};

/* MUTASTAT_CMD_EVENT_GET - do */
const struct nla_policy mutastat_event_get_do_nl_policy[MUTASTAT_A_EVENT_SEQUENCE + 1] = {
	[MUTASTAT_A_EVENT_ID] = { .type = NLA_U32, },
	[MUTASTAT_A_EVENT_SEQUENCE] = { .type = NLA_U64, },
};

/* MUTASTAT_CMD_SERIES_GET - do */
const struct nla_policy mutastat_series_get_do_nl_policy[MUTASTAT_A_SERIES_TO_NS + 1] = {
	[MUTASTAT_A_SERIES_ID] = { .type = NLA_U32, },
	[MUTASTAT_A_SERIES_FROM_NS] = { .type = NLA_U64, },
	[MUTASTAT_A_SERIES_TO_NS] = { .type = NLA_U64, },
};

/* MUTASTAT_CMD_DISTRIBUTION_GET - do */
const struct nla_policy mutastat_distribution_get_do_nl_policy[MUTASTAT_A_DISTRIBUTION_WANTED + 1] = {
	[MUTASTAT_A_DISTRIBUTION_ID] = { .type = NLA_U32, },
	[MUTASTAT_A_DISTRIBUTION_WANTED] = NLA_POLICY_MASK(NLA_U32, 0xf),
};

/* Ops table for mutastat */
const struct genl_ops mutastat_nl_ops[11] = {
	{
		.cmd		= MUTASTAT_CMD_WATCH_NEW,
		.doit		= mutastat_nl_watch_new_doit,
		.policy		= mutastat_watch_new_nl_policy,
		.maxattr	= MUTASTAT_A_WATCH_PMU,
	},
	{
		.cmd		= MUTASTAT_CMD_WATCH_SET,
		.doit		= mutastat_nl_watch_set_doit,
		.policy		= mutastat_watch_set_nl_policy,
		.maxattr	= MUTASTAT_A_WATCH_EPOCH_NS,
	},
	{
		.cmd		= MUTASTAT_CMD_WATCH_GET,
		.doit		= mutastat_nl_watch_get_doit,
		.start		= mutastat_nl_watch_get_start,
		.dumpit		= mutastat_nl_watch_get_dumpit,
		.policy		= mutastat_watch_get_do_nl_policy,
		.maxattr	= MUTASTAT_A_WATCH_LEAN,
	},
	{
		.cmd		= MUTASTAT_CMD_WATCH_RESET,
		.doit		= mutastat_nl_watch_reset_doit,
		.policy		= mutastat_watch_reset_nl_policy,
		.maxattr	= MUTASTAT_A_WATCH_ID,
	},
	{
		.cmd		= MUTASTAT_CMD_WATCH_DEL,
		.doit		= mutastat_nl_watch_del_doit,
		.policy		= mutastat_watch_del_nl_policy,
		.maxattr	= MUTASTAT_A_WATCH_ID,
	},
	{
		.cmd		= MUTASTAT_CMD_THREAD_GET,
		.doit		= mutastat_nl_thread_get_doit,
		.start		= mutastat_nl_thread_get_start,
		.dumpit		= mutastat_nl_thread_get_dumpit,
		.policy		= mutastat_thread_get_do_nl_policy,
		.maxattr	= MUTASTAT_A_THREAD_BUSIEST,
	},
	{
		.cmd		= MUTASTAT_CMD_COLLECTION_GET,
		.doit		= mutastat_nl_collection_get_doit,
		.dumpit		= mutastat_nl_collection_get_dumpit,
		.policy		= mutastat_collection_get_do_nl_policy,
		.maxattr	= MUTASTAT_A_EVENT_SEQUENCE,
	},
	{
		.cmd		= MUTASTAT_CMD_WATCH_SUBSCRIBE,
		.doit		= mutastat_nl_watch_subscribe_doit,
		.policy		= mutastat_watch_subscribe_nl_policy,
		.maxattr	= MUTASTAT_A_WATCH_TIMELINE,
	},
	{
		.cmd		= MUTASTAT_CMD_EVENT_GET,
		.doit		= mutastat_nl_event_get_doit,
		.dumpit		= mutastat_nl_event_get_dumpit,
		.policy		= mutastat_event_get_do_nl_policy,
		.maxattr	= MUTASTAT_A_EVENT_SEQUENCE,
	},
	{
		.cmd		= MUTASTAT_CMD_SERIES_GET,
		.doit		= mutastat_nl_series_get_doit,
		.start		= mutastat_nl_series_get_start,
		.dumpit		= mutastat_nl_series_get_dumpit,
		.done		= mutastat_nl_series_get_done,
		.policy		= mutastat_series_get_do_nl_policy,
		.maxattr	= MUTASTAT_A_SERIES_TO_NS,
	},
	{
		.cmd		= MUTASTAT_CMD_DISTRIBUTION_GET,
		.doit		= mutastat_nl_distribution_get_doit,
		.start		= mutastat_nl_distribution_get_start,
		.dumpit		= mutastat_nl_distribution_get_dumpit,
		.policy		= mutastat_distribution_get_do_nl_policy,
		.maxattr	= MUTASTAT_A_DISTRIBUTION_WANTED,
	},
};
