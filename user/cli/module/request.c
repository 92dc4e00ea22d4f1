// SPDX-License-Identifier: GPL-2.0
#include <netlink/attr.h>

#include "module/request.h"

void fits(int err)
{
	if (err)
		die("the request is too large for the module; use fewer rules and probes");
}

static struct nlattr *open_nest(struct nl_msg *request, int type)
{
	struct nlattr *nest = nla_nest_start(request, type | NLA_F_NESTED);

	fits(!nest);
	return nest;
}

static void put_rule(struct nl_msg *request, const struct rule *rule)
{
	struct nlattr *nest = open_nest(request, MUTASTAT_A_WATCH_RULE);

	fits(nla_put_string(request, MUTASTAT_A_RULE_GLOB, rule->glob) ||
	     nla_put_u32(request, MUTASTAT_A_RULE_ROLE, rule->role) ||
	     nla_put_u32(request, MUTASTAT_A_RULE_GENERATION, rule->generation) ||
	     nla_nest_end(request, nest));
}

/* Only a condition has a @test. */
static void put_operand(struct nl_msg *request, int type, const struct operand *operand,
			const struct test *test, const struct site *site)
{
	struct location location = operand_locate(operand, site->arguments);
	struct nlattr *nest;

	if (!location.size)
		return;
	nest = open_nest(request, type);
	fits(nla_put_u32(request, MUTASTAT_A_OPERAND_REGISTER, location.reg) ||
	     nla_put_u32(request, MUTASTAT_A_OPERAND_SIZE, location.size));
	if (location.in_memory)
		fits(nla_put_s32(request, MUTASTAT_A_OPERAND_DISPLACEMENT, location.displacement));
	if (test)
		fits(nla_put_u64(request, MUTASTAT_A_OPERAND_MASK, test->mask) ||
		     nla_put_u64(request, MUTASTAT_A_OPERAND_EQUALS, test->equals));
	fits(nla_nest_end(request, nest));
}

static void put_action(struct nl_msg *request, const struct action *action, const struct site *site)
{
	struct nlattr *nest = open_nest(request, MUTASTAT_A_PROBE_ACTION);
	const struct span *span = action->span;

	fits(nla_put_u32(request, MUTASTAT_A_ACTION_VERB, action->verb));
	if (span)
		fits(nla_put_string(request, MUTASTAT_A_ACTION_SPAN, span->heading.name) ||
		     nla_put_u32(request, MUTASTAT_A_ACTION_KIND, span->kind) ||
		     nla_put_u32(request, MUTASTAT_A_ACTION_FLAGS, span->flags) ||
		     nla_put_u32(request, MUTASTAT_A_ACTION_GENERATION, span->generation));
	if (action->has_kind)
		fits(nla_put_u32(request, MUTASTAT_A_ACTION_COLLECTION_KIND, action->kind));
	put_operand(request, MUTASTAT_A_ACTION_WHEN, &action->when, &action->test, site);
	put_operand(request, MUTASTAT_A_ACTION_COLLECTION_ID, &action->id, NULL, site);
	put_operand(request, MUTASTAT_A_ACTION_COLLECTION_FLAG, &action->flag, NULL, site);
	fits(nla_nest_end(request, nest));
}

static void put_probe(struct nl_msg *request, int fd, const struct probe *probe,
		      const struct site *site, bool at_return)
{
	/* The module keeps the name, so any later reader of the watch learns what was expected. */
	static const char *const suffixes[] = {
		[EXPECTED_MAYBE] = "", [EXPECTED_ALWAYS] = "!", [EXPECTED_WITH_PAUSES] = "?"
	};
	char *name __scoped = format_text("%s%s", probe->heading.name, suffixes[probe->expected]);
	const struct actions *actions = at_return ? &probe->at_return : &probe->at_entry;
	struct nlattr *nest;

	if (!actions->count || site->kind == (at_return ? SITE_ENTRY : SITE_EXIT))
		return;
	nest = open_nest(request, MUTASTAT_A_WATCH_PROBE);
	fits(nla_put_string(request, MUTASTAT_A_PROBE_NAME, name) ||
	     nla_put_u32(request, MUTASTAT_A_PROBE_FD, fd) ||
	     nla_put_u64(request, MUTASTAT_A_PROBE_OFFSET, site->offset));
	if (site->semaphore)
		fits(nla_put_u64(request, MUTASTAT_A_PROBE_SEMAPHORE, site->semaphore));
	if (probe->max_rate)
		fits(nla_put_u32(request, MUTASTAT_A_PROBE_MAX_RATE, probe->max_rate) ||
		     nla_put_u32(request, MUTASTAT_A_PROBE_BLIND, probe->blinds));
	if (at_return && site->kind == SITE_WHOLE)
		fits(nla_put_flag(request, MUTASTAT_A_PROBE_AT_RETURN));
	for (unsigned int i = 0; i < actions->count; i++)
		put_action(request, &actions->items[i], site);
	fits(nla_nest_end(request, nest));
}

static void put_profile(struct nl_msg *request, const struct plan *plan)
{
	const struct profile *profile = plan->profile;

	fits(nla_put_string(request, MUTASTAT_A_WATCH_PROFILE, profile->name));
	for (unsigned int i = 0; i < profile->nr_rules; i++)
		put_rule(request, &profile->rules[i]);
	if (*plan->refusal)
		return;
	/*
	 * Probes go live one by one. Last first puts each end in place before its
	 * beginning, so that a span caught halfway is not left open.
	 */
	for (unsigned int i = profile->nr_probes; i--;) {
		const struct query *place = &plan->places[i];

		for (unsigned int s = 0; place->found && s < place->nr_sites; s++) {
			put_probe(request, plan->fd, &profile->probes[i], &place->sites[s], true);
			put_probe(request, plan->fd, &profile->probes[i], &place->sites[s], false);
		}
	}
}

void request_put_plan(struct nl_msg *request, const struct plan *plan)
{
	for (unsigned int i = 0; i < plan->options->nr_gc_globs; i++)
		put_rule(request, &(struct rule){ .glob = plan->options->gc_globs[i],
						  .role = MUTASTAT_ROLE_GC });
	if (plan->profile)
		put_profile(request, plan);
}
