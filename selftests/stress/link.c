// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "dice.h"
#include "link.h"
#include "tally.h"
#include "timing.h"

/* The largest reply is a watch with every rule, probe and span that it may have. */
#define REPLY_BYTES (96 * 1024)

int link_family;
__thread int link_fd;
__thread struct nlmsghdr *link_reply;

int link_socket(void)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_GENERIC), on = 1;

	require(fd >= 0 && !setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)));
	return fd;
}

struct nl_msg *link_request(int command, int flags, uint32_t id)
{
	struct nl_msg *request = nlmsg_alloc_size(LINK_BYTES);

	require(request && genlmsg_put(request, 0, 0, link_family, 0, NLM_F_REQUEST | flags, command,
				       MUTASTAT_FAMILY_VERSION));
	/* Every attribute set has the id in the same place. */
	if (id)
		nla_put_u32(request, MUTASTAT_A_WATCH_ID, id);
	return request;
}

int link_send(int fd, struct nl_msg *request)
{
	int sent = or_errno(send(fd, nlmsg_hdr(request), nlmsg_hdr(request)->nlmsg_len, 0));

	nlmsg_free(request);
	return sent;
}

/* The kernel answers within send(), and goes on with a dump within recv(), so nothing waits. */
static int drain(int fd, bool (*wanted)(int), int argument)
{
	static __thread uint32_t buffer[REPLY_BYTES / 4], kept[REPLY_BYTES / 4];
	struct nlmsghdr *message;
	int size, replies = 0, err = 0;

	while ((size = or_errno(recv(fd, buffer, sizeof(buffer), MSG_TRUNC))) > 0) {
		require(size <= REPLY_BYTES);
		for (message = (void *)buffer; nlmsg_ok(message, size);
		     message = nlmsg_next(message, &size)) {
			if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE) {
				err = *(int *)nlmsg_data(message);
				continue;
			}
			link_reply = message;
			if (!wanted || wanted(argument)) {
				memcpy(kept, message, message->nlmsg_len);
				replies++;
			}
		}
	}
	link_reply = replies ? (struct nlmsghdr *)kept : NULL;
	return size != -EAGAIN ? size : err ?: replies;
}

int link_drain(int fd)
{
	return drain(fd, NULL, 0);
}

int link_transact(struct nl_msg *request)
{
	int sent = link_send(link_fd, request);

	return sent < 0 ? sent : link_drain(link_fd);
}

int link_do(int command, uint32_t id)
{
	return link_transact(link_request(command, 0, id));
}

int link_dump(int command, uint32_t id)
{
	return link_transact(link_request(command, NLM_F_DUMP, id));
}

static int64_t number_of(struct nlattr *attr)
{
	if (!attr)
		return 0;
	switch (nla_len(attr)) {
	case sizeof(uint16_t):
		return nla_get_u16(attr);
	case sizeof(uint32_t):
		return nla_get_u32(attr);
	case sizeof(uint64_t):
		return nla_get_u64(attr);
	}
	return true;
}

int64_t link_number(int type)
{
	return link_reply ? number_of(nlmsg_find_attr(link_reply, GENL_HDRLEN, type)) : 0;
}

static int64_t nested_number(struct nlattr *nest, int type)
{
	return number_of(nla_find(nla_data(nest), nla_len(nest), type));
}

void link_resolve(void)
{
	struct nl_msg *request = link_request(CTRL_CMD_GETFAMILY, 0, 0);

	nlmsg_hdr(request)->nlmsg_type = GENL_ID_CTRL;
	nla_put_string(request, CTRL_ATTR_FAMILY_NAME, MUTASTAT_FAMILY_NAME);
	require(link_transact(request) == 1);
	link_family = link_number(CTRL_ATTR_FAMILY_ID);
}

static int transact_with_rules(struct nl_msg *request)
{
	for (int left = 1 + below(4); left; left--) {
		struct nlattr *rule = nla_nest_start(request, NLA_F_NESTED | MUTASTAT_A_WATCH_RULE);

		nla_put_string(request, MUTASTAT_A_RULE_GLOB, pick("gc-*", "*-[0-3]", "app-?", "*"));
		nla_put_u32(request, MUTASTAT_A_RULE_ROLE, below(MUTASTAT_ROLE_MAX + 1));
		nla_put_u32(request, MUTASTAT_A_RULE_GENERATION, below(MUTASTAT_GENERATION_MAX + 1));
		nla_nest_end(request, rule);
	}
	return link_transact(request);
}

int link_watch(pid_t pid, int owner)
{
	struct nl_msg *request = link_request(MUTASTAT_CMD_WATCH_NEW, 0, 0);
	int err;

	nla_put_u32(request, MUTASTAT_A_WATCH_PID, pid);
	if (owner == PINNED)
		nla_put_flag(request, MUTASTAT_A_WATCH_PINNED);
	else
		nla_put_u32(request, MUTASTAT_A_WATCH_OWNER_FD, owner);
	nla_put_u64(request, MUTASTAT_A_WATCH_SAMPLE_PERIOD_NS, pick(10 * MS, 100 * MS, SECOND));
	err = transact_with_rules(request);
	return err < 0 ? err : link_number(MUTASTAT_A_WATCH_ID);
}

int link_change_rules(uint32_t id)
{
	return transact_with_rules(link_request(MUTASTAT_CMD_WATCH_SET, 0, id));
}

int link_subscribe(uint32_t id, int fd)
{
	struct nl_msg *request = link_request(MUTASTAT_CMD_WATCH_SUBSCRIBE, 0, id);

	nla_put_u32(request, MUTASTAT_A_WATCH_OWNER_FD, fd);
	if (one_in(2))
		nla_put_flag(request, MUTASTAT_A_WATCH_TIMELINE);
	return link_transact(request);
}

int link_probe(uint32_t id, int fd, uint64_t offset)
{
	struct nl_msg *request = link_request(MUTASTAT_CMD_WATCH_SET, 0, id);

	for (int verb = MUTASTAT_VERB_BEGIN; verb <= MUTASTAT_VERB_END; verb++) {
		struct nlattr *probe = nla_nest_start(request, NLA_F_NESTED | MUTASTAT_A_WATCH_PROBE);
		struct nlattr *action;

		nla_put_u32(request, MUTASTAT_A_PROBE_FD, fd);
		nla_put_u64(request, MUTASTAT_A_PROBE_OFFSET, offset);
		if (verb == MUTASTAT_VERB_END)
			nla_put_flag(request, MUTASTAT_A_PROBE_AT_RETURN);
		action = nla_nest_start(request, NLA_F_NESTED | MUTASTAT_A_PROBE_ACTION);
		nla_put_u32(request, MUTASTAT_A_ACTION_VERB, verb);
		nla_put_string(request, MUTASTAT_A_ACTION_SPAN, "pause");
		nla_nest_end(request, action);
		nla_nest_end(request, probe);
	}
	return link_transact(request);
}

static bool is_watch_of(int pid)
{
	return link_number(MUTASTAT_A_WATCH_PID) == pid;
}

int link_find(pid_t pid)
{
	struct nl_msg *request = link_request(MUTASTAT_CMD_WATCH_GET, NLM_F_DUMP, 0);
	int err;

	nla_put_flag(request, MUTASTAT_A_WATCH_BRIEF);
	require(link_send(link_fd, request) > 0);
	err = drain(link_fd, is_watch_of, pid);
	return err < 0 ? err : link_number(MUTASTAT_A_WATCH_ID);
}

struct totals link_parse_totals(void)
{
	struct totals totals = {
		.elapsed_ns = link_number(MUTASTAT_A_WATCH_ELAPSED_NS),
		.final_pause_ns = link_number(MUTASTAT_A_WATCH_FINAL_PAUSE_NS),
		.lost_events = link_number(MUTASTAT_A_WATCH_LOST_EVENTS),
		.exited = link_number(MUTASTAT_A_WATCH_EXITED),
	};
	struct nlattr *attr;
	int left;

	nlmsg_for_each_attr(attr, link_reply, GENL_HDRLEN, left) {
		if (nla_type(attr) == MUTASTAT_A_WATCH_PROBE)
			totals.probe_hits += nested_number(attr, MUTASTAT_A_PROBE_HITS);
		if (nla_type(attr) != MUTASTAT_A_WATCH_USAGE)
			continue;
		totals.cpu_ns += nested_number(attr, MUTASTAT_A_USAGE_CPU_NS);
		totals.runtime_ns += nested_number(attr, MUTASTAT_A_USAGE_RUNTIME_NS);
		totals.threads += nested_number(attr, MUTASTAT_A_USAGE_THREADS);
	}
	return totals;
}

int link_totals(uint32_t id, struct totals *totals)
{
	int replies = link_do(MUTASTAT_CMD_WATCH_GET, id);

	*totals = replies > 0 ? link_parse_totals() : (struct totals){};
	return replies;
}
