// SPDX-License-Identifier: GPL-2.0
/* From the attributes of watch-new and watch-set, which the policies have checked, to a watch. */
#include <linux/slab.h>
#include <linux/sort.h>

#include "netlink.h"

#define MIN_WINDOW_NS	(100 * NSEC_PER_USEC)
#define MAX_WINDOW_NS	(3600 * NSEC_PER_SEC)
#define MIN_SAMPLE_NS	(10 * NSEC_PER_MSEC)

#define for_each_multi(attr, type, head, len, rem)	\
	nla_for_each_attr(attr, head, len, rem)		\
		for_each_if(nla_type(attr) == (type))

#define for_each_top(attr, type, info, rem) \
	for_each_multi(attr, type, genlmsg_data((info)->genlhdr), genlmsg_len((info)->genlhdr), rem)

#define refuse(extack, attr, err, msg) ({ NL_SET_ERR_MSG_ATTR(extack, attr, msg); -(err); })

static u32 u32_or_zero(const struct nlattr *attr)
{
	return attr ? nla_get_u32(attr) : 0;
}

#define copy_string(to, attr) do { if (attr) nla_strscpy(to, attr, sizeof(to)); } while (0)

static int ascending(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static int parse_windows(struct genl_info *info, struct mutastat_window_list *windows)
{
	struct nlattr *attr;
	unsigned int i;
	int rem;

	windows->count = 0;
	for_each_top(attr, MUTASTAT_A_WATCH_WINDOW_NS, info, rem) {
		u64 ns = nla_get_u64(attr);

		if (ns < MIN_WINDOW_NS || ns > MAX_WINDOW_NS)
			return refuse(info->extack, attr, ERANGE,
				      "a window is from 100 us to an hour long");
		for (i = 0; i < windows->count && windows->ns[i] != ns; i++)
			;
		if (i == MUTASTAT_MAX_WINDOWS)
			return refuse(info->extack, attr, E2BIG, "a watch can have 32 windows");
		if (i == windows->count)
			windows->ns[windows->count++] = ns;
	}
	sort(windows->ns, windows->count, sizeof(windows->ns[0]), ascending, NULL);
	return 0;
}

static int parse_rule(const struct nlattr *nest, struct mutastat_rule *rule,
		      struct netlink_ext_ack *extack)
{
	struct nlattr *tb[ARRAY_SIZE(mutastat_rule_nl_policy)];
	int err = nla_parse_nested(tb, ARRAY_SIZE(tb) - 1, nest, mutastat_rule_nl_policy, extack);

	if (err)
		return err;
	if (!tb[MUTASTAT_A_RULE_ROLE] || !tb[MUTASTAT_A_RULE_GLOB] == !tb[MUTASTAT_A_RULE_TID])
		return refuse(extack, nest, EINVAL, "a rule has a role, and either a glob or a tid");
	rule->role = nla_get_u32(tb[MUTASTAT_A_RULE_ROLE]);
	rule->generation = u32_or_zero(tb[MUTASTAT_A_RULE_GENERATION]);
	copy_string(rule->glob, tb[MUTASTAT_A_RULE_GLOB]);
	if (!tb[MUTASTAT_A_RULE_TID])
		return 0;
	rule->pid = find_get_pid(nla_get_u32(tb[MUTASTAT_A_RULE_TID]));
	return rule->pid ? 0 : refuse(extack, nest, ESRCH, "the rule's thread does not exist");
}

/* Returns NULL if the request has no rules. */
static struct mutastat_rules *parse_rules(struct genl_info *info)
{
	struct mutastat_rules *rules;
	unsigned int count = 0;
	struct nlattr *attr;
	int rem;

	for_each_top(attr, MUTASTAT_A_WATCH_RULE, info, rem) {
		if (++count > MUTASTAT_MAX_RULES)
			return ERR_PTR(refuse(info->extack, attr, E2BIG,
					      "a watch can have 128 rules"));
	}
	if (!count)
		return NULL;
	rules = mutastat_rules_alloc(count);
	if (!rules)
		return ERR_PTR(-ENOMEM);
	for_each_top(attr, MUTASTAT_A_WATCH_RULE, info, rem) {
		int err = parse_rule(attr, &rules->list[rules->count++], info->extack);

		if (err) {
			mutastat_rules_put(rules);
			return ERR_PTR(err);
		}
		rules->has_tids |= !!rules->list[rules->count - 1].pid;
	}
	return rules;
}

static int check_period(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (attr && (nla_get_u64(attr) < MIN_SAMPLE_NS || nla_get_u64(attr) > MAX_WINDOW_NS))
		return refuse(extack, attr, ERANGE,
			      "a sample period or an epoch is from 10 ms to an hour");
	return 0;
}

/* Applies all but the probes, or nothing. */
int mutastat_nl_configure(struct mutastat_watch *watch, struct genl_info *info)
{
	struct mutastat_description *description = &watch->description;
	struct mutastat_window_list windows;
	struct nlattr **tb = info->attrs, *period = tb[MUTASTAT_A_WATCH_SAMPLE_PERIOD_NS];
	struct nlattr *epoch = tb[MUTASTAT_A_WATCH_EPOCH_NS];
	struct mutastat_rules *rules;
	int err;

	err = parse_windows(info, &windows);
	if (err)
		return err;
	err = check_period(period, info->extack) ?: check_period(epoch, info->extack);
	if (err)
		return err;
	if (u32_or_zero(tb[MUTASTAT_A_WATCH_GOAL]) > MUTASTAT_PPM)
		return refuse(info->extack, tb[MUTASTAT_A_WATCH_GOAL], ERANGE,
			      "the goal is at most a million parts per million");
	rules = parse_rules(info);
	if (IS_ERR(rules))
		return PTR_ERR(rules);

	mutex_lock(&watch->mutex);
	copy_string(description->profile, tb[MUTASTAT_A_WATCH_PROFILE]);
	copy_string(description->label, tb[MUTASTAT_A_WATCH_LABEL]);
	copy_string(description->blind_reason, tb[MUTASTAT_A_WATCH_BLIND_REASON]);
	if (tb[MUTASTAT_A_WATCH_BLIND])
		description->blind = nla_get_u32(tb[MUTASTAT_A_WATCH_BLIND]);
	if (tb[MUTASTAT_A_WATCH_CPUS])
		watch->capacity.override = nla_get_u32(tb[MUTASTAT_A_WATCH_CPUS]);
	if (tb[MUTASTAT_A_WATCH_GOAL])
		watch->meter.collections.goal_ppm = nla_get_u32(tb[MUTASTAT_A_WATCH_GOAL]);
	if (period)
		watch->meter.sample_period_ns = nla_get_u64(period);
	if (epoch)
		watch->meter.epoch_ns = nla_get_u64(epoch);
	mutastat_meter_schedule(watch);
	if (rules)
		mutastat_watch_set_rules(watch, rules);
	if (windows.count)
		mutastat_watch_reset(watch, &windows);
	mutex_unlock(&watch->mutex);
	return 0;
}

static int parse_operand(const struct nlattr *nest, struct mutastat_operand *operand,
			 struct netlink_ext_ack *extack)
{
	struct nlattr *tb[ARRAY_SIZE(mutastat_operand_nl_policy)];
	u32 reg;
	int err;

	if (!nest)
		return 0;
	err = nla_parse_nested(tb, ARRAY_SIZE(tb) - 1, nest, mutastat_operand_nl_policy, extack);
	if (err)
		return err;
	reg = u32_or_zero(tb[MUTASTAT_A_OPERAND_REGISTER]);
	if (!tb[MUTASTAT_A_OPERAND_REGISTER] || reg > MAX_REG_OFFSET || reg % sizeof(long))
		return refuse(extack, nest, EINVAL, "an operand needs a register's offset in pt_regs");
	operand->reg = reg;
	operand->size = u32_or_zero(tb[MUTASTAT_A_OPERAND_SIZE]) ?: sizeof(u64);
	operand->mask = U64_MAX >> (64 - operand->size * BITS_PER_BYTE);
	operand->in_memory = tb[MUTASTAT_A_OPERAND_DISPLACEMENT];
	operand->displacement = u32_or_zero(tb[MUTASTAT_A_OPERAND_DISPLACEMENT]);
	if (tb[MUTASTAT_A_OPERAND_MASK])
		operand->mask &= nla_get_u64(tb[MUTASTAT_A_OPERAND_MASK]);
	if (tb[MUTASTAT_A_OPERAND_EQUALS])
		operand->equals = nla_get_u64(tb[MUTASTAT_A_OPERAND_EQUALS]) & operand->mask;
	return 0;
}

static int parse_action(const struct nlattr *nest, struct mutastat_probe_request *request,
			struct netlink_ext_ack *extack)
{
	struct nlattr *tb[ARRAY_SIZE(mutastat_action_nl_policy)];
	int err = nla_parse_nested(tb, ARRAY_SIZE(tb) - 1, nest, mutastat_action_nl_policy, extack);
	struct mutastat_probe_action *to;
	struct mutastat_span *span;

	if (err)
		return err;
	if (request->nr_actions == MUTASTAT_MAX_ACTIONS)
		return refuse(extack, nest, E2BIG, "a probe can have eight actions");
	span = &request->spans[request->nr_actions];
	to = &request->actions[request->nr_actions++];
	to->action.verb = u32_or_zero(tb[MUTASTAT_A_ACTION_VERB]);
	to->action.has_kind = tb[MUTASTAT_A_ACTION_COLLECTION_KIND];
	to->action.kind = u32_or_zero(tb[MUTASTAT_A_ACTION_COLLECTION_KIND]);
	err = parse_operand(tb[MUTASTAT_A_ACTION_WHEN], &to->when, extack) ?:
	      parse_operand(tb[MUTASTAT_A_ACTION_COLLECTION_ID], &to->id, extack) ?:
	      parse_operand(tb[MUTASTAT_A_ACTION_COLLECTION_FLAG], &to->flag, extack);
	if (err || to->action.verb > MUTASTAT_VERB_END)
		return err;
	copy_string(span->name, tb[MUTASTAT_A_ACTION_SPAN]);
	span->kind = u32_or_zero(tb[MUTASTAT_A_ACTION_KIND]);
	span->flags = u32_or_zero(tb[MUTASTAT_A_ACTION_FLAGS]);
	span->generation = u32_or_zero(tb[MUTASTAT_A_ACTION_GENERATION]);
	return span->name[0] ? 0 : refuse(extack, nest, EINVAL, "begin and end need a span");
}

static int parse_probe(const struct nlattr *nest, struct mutastat_probe_request *request,
		       struct netlink_ext_ack *extack)
{
	struct nlattr *tb[ARRAY_SIZE(mutastat_probe_nl_policy)], *attr;
	int err = nla_parse_nested(tb, ARRAY_SIZE(tb) - 1, nest, mutastat_probe_nl_policy, extack);
	int rem;

	if (err)
		return err;
	if (!tb[MUTASTAT_A_PROBE_FD] || !tb[MUTASTAT_A_PROBE_OFFSET])
		return refuse(extack, nest, EINVAL, "a probe needs an fd and an offset");
	memset(request, 0, sizeof(*request));
	copy_string(request->name, tb[MUTASTAT_A_PROBE_NAME]);
	request->fd = nla_get_u32(tb[MUTASTAT_A_PROBE_FD]);
	request->offset = nla_get_u64(tb[MUTASTAT_A_PROBE_OFFSET]);
	if (tb[MUTASTAT_A_PROBE_SEMAPHORE])
		request->semaphore = nla_get_u64(tb[MUTASTAT_A_PROBE_SEMAPHORE]);
	request->max_rate = u32_or_zero(tb[MUTASTAT_A_PROBE_MAX_RATE]);
	request->blind = u32_or_zero(tb[MUTASTAT_A_PROBE_BLIND]);
	request->at_return = tb[MUTASTAT_A_PROBE_AT_RETURN];
	for_each_multi(attr, MUTASTAT_A_PROBE_ACTION, nla_data(nest), nla_len(nest), rem) {
		err = parse_action(attr, request, extack);
		if (err)
			return err;
	}
	return 0;
}

static bool begins_a_span(const struct mutastat_probe_request *request)
{
	unsigned int i;

	for (i = 0; i < request->nr_actions; i++)
		if (request->actions[i].action.verb == MUTASTAT_VERB_BEGIN)
			return true;
	return false;
}

static int add_probes(struct mutastat_watch *watch, struct genl_info *info,
		      struct mutastat_probe_request *request, bool beginnings)
{
	struct nlattr *attr;
	int rem;

	for_each_top(attr, MUTASTAT_A_WATCH_PROBE, info, rem) {
		int err = parse_probe(attr, request, info->extack);

		if (!err && begins_a_span(request) == beginnings)
			err = mutastat_probe_add(watch, request, info->extack);
		if (err) {
			NL_SET_BAD_ATTR(info->extack, attr);
			return err;
		}
	}
	return 0;
}

int mutastat_nl_add_probes(struct mutastat_watch *watch, const struct file *opener,
			   struct genl_info *info)
{
	struct mutastat_probe_request *request;
	int err;

	if (!info->attrs[MUTASTAT_A_WATCH_PROBE])
		return 0;
	if (!mutastat_is_admin(opener))
		return refuse(info->extack, info->attrs[MUTASTAT_A_WATCH_PROBE], EPERM,
			      "placing probes takes CAP_SYS_ADMIN");
	request = kmalloc(sizeof(*request), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	/* The process is running, so no span may be able to begin before it can end. */
	err = add_probes(watch, info, request, false) ?: add_probes(watch, info, request, true);
	kfree(request);
	return err;
}
