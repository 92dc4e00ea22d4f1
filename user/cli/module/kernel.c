// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/mutastat_device.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/family.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>

#include "module/decode.h"
#include "module/kernel.h"
#include "module/request.h"

/* Room for the most rules and probes that the module takes. */
#define REQUEST_BYTES (128 * 1024)

static struct nl_sock *sock;
static int family;
static char last_error[MUTASTAT_MAX_TEXT_LEN + 1];

void kernel_connect(void)
{
	int on = 1, err;

	sock = must(nl_socket_alloc());
	err = genl_connect(sock);
	if (err)
		die("cannot open a netlink socket: %s; allow AF_NETLINK here", nl_geterror(err));
	family = genl_ctrl_resolve(sock, MUTASTAT_FAMILY_NAME);
	if (family < 0)
		die("the kernel module is not loaded; run 'sudo modprobe mutastat', and 'mutastat doctor' if that fails");
	nl_socket_set_buffer_size(sock, REQUEST_BYTES, REQUEST_BYTES);
	nl_socket_enable_msg_peek(sock);
	/* What overflows a buffer is read twice, so ask for netlink's largest. */
	nl_socket_set_msg_buf_size(sock, 32 * 1024);
	setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
}

/* From a list of all families, since asking for one by name makes the kernel run modprobe. */
int kernel_family_version(void)
{
	struct nl_sock *control = must(nl_socket_alloc());
	struct nl_cache *families = NULL;
	int err = genl_connect(control) ?: genl_ctrl_alloc_cache(control, &families);
	struct genl_family *ours =
		err ? NULL : genl_ctrl_search_by_name(families, MUTASTAT_FAMILY_NAME);
	int version = ours ? genl_family_get_version(ours) : 0;

	if (ours)
		genl_family_put(ours);
	else
		snprintf(last_error, sizeof(last_error), "%s", nl_geterror(err ?: NLE_OBJ_NOTFOUND));
	nl_cache_free(families);
	nl_socket_free(control);
	return version;
}

const char *kernel_error(void)
{
	return last_error;
}

/* Never closed: however this program ends, its watches end with it. */
int kernel_own(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(MUTASTAT_DEVICE, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		die("cannot open %s: %s; give it mode 0666, and pass it into containers",
		    MUTASTAT_DEVICE, strerror(errno));
	return fd;
}

/* An acknowledgement and the end of a dump both start with an error number. */
static int conclude(struct nlmsghdr *message)
{
	int len = message->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr);
	struct nlattr *text = nlmsg_find_attr(message, len, NLMSGERR_ATTR_MSG);
	int err = *(int *)nlmsg_data(message);

	if (err)
		snprintf(last_error, sizeof(last_error), "%s",
			 text ? nla_get_string(text) : strerror(-err));
	return err;
}

/* Returns 1 if more is to come. */
static int visit_buffer(struct nlmsghdr *message, int len, reply_visitor visit, void *context)
{
	for (; nlmsg_ok(message, len); message = nlmsg_next(message, &len)) {
		if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
			return conclude(message);
		if (message->nlmsg_type == family)
			visit(context, message);
	}
	return 1;
}

/* Frees @request. Not by libnl's callbacks, which copy each message. */
static int exchange(struct nl_msg *request, reply_visitor visit, void *context)
{
	int len = nl_send_auto(sock, request), ret = 1;

	nlmsg_free(request);
	while (len >= 0 && ret > 0) {
		unsigned char *buffer = NULL;
		struct sockaddr_nl from;

		len = nl_recv(sock, &from, &buffer, NULL);
		ret = visit_buffer((struct nlmsghdr *)buffer, len, visit, context);
		free(buffer);
	}
	if (len >= 0)
		return ret;
	snprintf(last_error, sizeof(last_error), "netlink: %s", nl_geterror(len));
	return -EIO;
}

static void collect(void *replies, struct nlmsghdr *message)
{
	json_object_array_add(replies, decode_reply(message));
}

/* Frees @request. On success *@replies, if wanted, is an array. */
static int transact(struct nl_msg *request, json_object **replies)
{
	json_object *array = must(json_object_new_array());
	int err = exchange(request, collect, array);

	if (replies && !err)
		*replies = array;
	else
		json_object_put(array);
	return err;
}

static struct nl_msg *new_request(int command, int flags, uint32_t id)
{
	bool has_plan = command == MUTASTAT_CMD_WATCH_NEW || command == MUTASTAT_CMD_WATCH_SET;
	struct nl_msg *request = must(has_plan ? nlmsg_alloc_size(REQUEST_BYTES) : nlmsg_alloc());

	must(genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, flags, command,
			 MUTASTAT_FAMILY_VERSION));
	if (id && command == MUTASTAT_CMD_THREAD_GET)
		fits(nla_put_u32(request, MUTASTAT_A_THREAD_ID, id));
	else if (command == MUTASTAT_CMD_COLLECTION_GET || command == MUTASTAT_CMD_EVENT_GET)
		fits(nla_put_u32(request, MUTASTAT_A_EVENT_ID, id));
	else if (command == MUTASTAT_CMD_SERIES_GET)
		fits(nla_put_u32(request, MUTASTAT_A_SERIES_ID, id));
	else if (id && command == MUTASTAT_CMD_DISTRIBUTION_GET)
		fits(nla_put_u32(request, MUTASTAT_A_DISTRIBUTION_ID, id));
	else if (id)
		fits(nla_put_u32(request, MUTASTAT_A_WATCH_ID, id));
	return request;
}

static void put_description(struct nl_msg *request, const struct plan *plan)
{
	fits(nla_put_string(request, MUTASTAT_A_WATCH_LABEL, plan->label) ||
	     nla_put_u32(request, MUTASTAT_A_WATCH_BLIND, plan->blind) ||
	     nla_put_string(request, MUTASTAT_A_WATCH_BLIND_REASON, plan->blind_reason));
}

static void put_beginning(struct nl_msg *request, const struct plan *plan, bool pinned)
{
	const struct options *options = plan->options;

	fits(nla_put_u32(request, MUTASTAT_A_WATCH_PID, plan->pid) ||
	     nla_put_u32(request, MUTASTAT_A_WATCH_CPUS, options->cpus));
	if (pinned)
		fits(nla_put_flag(request, MUTASTAT_A_WATCH_PINNED));
	else
		fits(nla_put_u32(request, MUTASTAT_A_WATCH_OWNER_FD, kernel_own()));
	if (options->pmu)
		fits(nla_put_flag(request, MUTASTAT_A_WATCH_PMU));
	if (options->sample_period_ns)
		fits(nla_put_u64(request, MUTASTAT_A_WATCH_SAMPLE_PERIOD_NS,
				 options->sample_period_ns));
	if (options->epoch_ns)
		fits(nla_put_u64(request, MUTASTAT_A_WATCH_EPOCH_NS, options->epoch_ns));
	if (options->goal_ppm)
		fits(nla_put_u32(request, MUTASTAT_A_WATCH_GOAL, options->goal_ppm));
	for (unsigned int i = 0; i < options->nr_windows; i++)
		fits(nla_put_u64(request, MUTASTAT_A_WATCH_WINDOW_NS, options->windows_ns[i]));
}

int kernel_apply(const struct plan *plan, bool pinned, uint32_t *id)
{
	struct nl_msg *request =
		new_request(*id ? MUTASTAT_CMD_WATCH_SET : MUTASTAT_CMD_WATCH_NEW, 0, *id);
	json_object *replies = NULL;
	int err;

	if (!*id)
		put_beginning(request, plan, pinned);
	put_description(request, plan);
	request_put_plan(request, plan);
	err = transact(request, &replies);
	if (!err && !*id)
		*id = get_int(item_at(replies, 0), "id");
	json_object_put(replies);
	return err;
}

int kernel_describe(const struct plan *plan, uint32_t id)
{
	struct nl_msg *request = new_request(MUTASTAT_CMD_WATCH_SET, 0, id);

	put_description(request, plan);
	return transact(request, NULL);
}

int kernel_reset(uint32_t id)
{
	return transact(new_request(MUTASTAT_CMD_WATCH_RESET, 0, id), NULL);
}

int kernel_delete(uint32_t id)
{
	return transact(new_request(MUTASTAT_CMD_WATCH_DEL, 0, id), NULL);
}

static json_object *fetch(int command, int flags, uint32_t id, bool brief)
{
	struct nl_msg *request = new_request(command, flags, id);
	json_object *replies = NULL;

	if (brief)
		fits(nla_put_flag(request, MUTASTAT_A_WATCH_BRIEF));
	transact(request, &replies);
	return replies;
}

json_object *kernel_watch(uint32_t id, bool brief)
{
	json_object *replies = fetch(MUTASTAT_CMD_WATCH_GET, 0, id, brief);
	json_object *watch = json_object_get(item_at(replies, 0));

	json_object_put(replies);
	if (get_int(watch, "collections") &&
	    !put(watch, "records", fetch(MUTASTAT_CMD_COLLECTION_GET, NLM_F_DUMP, id, false))) {
		json_object_put(watch);
		return NULL;
	}
	return watch;
}

void kernel_add_history(json_object *watch)
{
	uint32_t id = get_int(watch, "id");

	put(watch, "series", fetch(MUTASTAT_CMD_SERIES_GET, NLM_F_DUMP, id, false));
	put(watch, "distributions", fetch(MUTASTAT_CMD_DISTRIBUTION_GET, NLM_F_DUMP, id, false));
}

json_object *kernel_watches(void)
{
	return fetch(MUTASTAT_CMD_WATCH_GET, NLM_F_DUMP, 0, true);
}

int kernel_threads(uint32_t id, unsigned int busiest, reply_visitor visit, void *context)
{
	struct nl_msg *request = new_request(MUTASTAT_CMD_THREAD_GET, NLM_F_DUMP, id);

	if (busiest)
		fits(nla_put_u32(request, MUTASTAT_A_THREAD_BUSIEST, busiest));
	return exchange(request, visit, context);
}

int kernel_subscribe(uint32_t id, bool timeline, int64_t *sequence)
{
	struct nl_msg *request = new_request(MUTASTAT_CMD_WATCH_SUBSCRIBE, 0, id);
	json_object *replies = NULL;
	int err;

	fits(nla_put_u32(request, MUTASTAT_A_WATCH_OWNER_FD, kernel_own()));
	if (timeline)
		fits(nla_put_flag(request, MUTASTAT_A_WATCH_TIMELINE));
	err = transact(request, &replies);
	*sequence = get_int(item_at(replies, 0), "sequence");
	json_object_put(replies);
	return err;
}

json_object *kernel_events(uint32_t id, int64_t sequence)
{
	struct nl_msg *request = new_request(MUTASTAT_CMD_EVENT_GET, NLM_F_DUMP, id);
	json_object *replies = NULL;

	fits(nla_put_u64(request, MUTASTAT_A_EVENT_SEQUENCE, sequence));
	transact(request, &replies);
	return replies;
}

int kernel_dump(int command, reply_visitor visit, void *context)
{
	struct nl_msg *request = new_request(command, NLM_F_DUMP, 0);

	if (command == MUTASTAT_CMD_WATCH_GET)
		fits(nla_put_flag(request, MUTASTAT_A_WATCH_LEAN));
	else
		fits(nla_put_u32(request, MUTASTAT_A_DISTRIBUTION_WANTED,
				 1 << MUTASTAT_INTERVAL_PAUSES | 1 << MUTASTAT_INTERVAL_STALLS));
	return exchange(request, visit, context);
}

int kernel_lean_watch(uint32_t id, reply_visitor visit, void *context)
{
	struct nl_msg *request = new_request(MUTASTAT_CMD_WATCH_GET, 0, id);

	fits(nla_put_flag(request, MUTASTAT_A_WATCH_LEAN));
	return exchange(request, visit, context);
}
