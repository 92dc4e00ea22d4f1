// SPDX-License-Identifier: GPL-2.0
/*
 * Valid requests of every operation are made from a table, and about half are then spoilt: an
 * attribute at a time as they are built, or as bytes afterwards. Two workers are root and one is
 * not. Each has victims and watches of its own, and now and then names another's.
 */
#include <poll.h>
#include <sys/user.h>

#include "fuzz.h"

#define NR_WORKERS	3
#define NR_VICTIMS	2
#define NR_WATCHES	4
#define NR_DEVICES	3

enum form { U32, U64, FLAG, TEXT, NEST };

/* A list of these ends with one of type 0, whose @nested may continue it. */
struct field {
	int type;
	enum form form;
	unsigned int percent;		/* of valid requests that have it */
	uint64_t most;			/* its greatest value or length, */
	uint64_t (*value)(void);	/* unless this gives a valid one */
	const struct field *nested;
	unsigned int limit;		/* of repeats, if it may be repeated */
};

static struct worker {
	pid_t victims[NR_VICTIMS];
	uint32_t ids[NR_WATCHES];
} *workers, *me;

static int devices[NR_DEVICES];
/* One attribute in this many is spoilt, or with 0 none. */
static unsigned int spoil_odds;
/* Of the request in hand. */
static const struct worker *whose;

static uint64_t a_watch(void)
{
	return whose->ids[below(NR_WATCHES)];
}

static uint64_t a_victim(void)
{
	return whose->victims[below(NR_VICTIMS)];
}

/* A victim's second thread mostly has the next number. */
static uint64_t a_thread(void)
{
	return a_victim() + below(2);
}

static uint64_t a_device(void)
{
	return devices[below(NR_DEVICES)];
}

static uint64_t a_period(void)
{
	return one_in(8) ? 3600 * SECOND : 10 * MS << below(12);
}

static uint64_t a_window(void)
{
	return one_in(16) ? 3600 * SECOND : (MS / 10 << below(20)) + below(2) * below(MS);
}

static uint64_t a_time(void)
{
	return one_in(4) ? edge() : below(10 * MS << below(10));
}

static uint64_t a_register(void)
{
	return sizeof(long) * below(offsetof(struct user_regs_struct, fs_base) / sizeof(long));
}

static uint64_t a_number(void)
{
	return one_in(2) ? below(4) : edge();
}

static uint64_t the_victims_file(void)
{
	return victim.fd;
}

static uint64_t a_site(void)
{
	return pick(victim.sites.pause, victim.sites.step);
}

static uint64_t the_guarded_site(void)
{
	return victim.sites.guarded;
}

static uint64_t the_semaphore(void)
{
	return victim.sites.semaphore;
}

static const struct field operand[] = {
	{ MUTASTAT_A_OPERAND_REGISTER, U32, 100, .value = a_register },
	{ MUTASTAT_A_OPERAND_DISPLACEMENT, U32, 40, .value = a_number },
	{ MUTASTAT_A_OPERAND_SIZE, U32, 50, 8 },
	{ MUTASTAT_A_OPERAND_MASK, U64, 70, .value = a_number },
	{ MUTASTAT_A_OPERAND_EQUALS, U64, 50, .value = a_number },
	{}
};

static const struct field action[] = {
	{ MUTASTAT_A_ACTION_VERB, U32, 80, MUTASTAT_VERB_COLLECTED },
	{ MUTASTAT_A_ACTION_SPAN, TEXT, 100, MUTASTAT_MAX_NAME_LEN },
	{ MUTASTAT_A_ACTION_KIND, U32, 80, MUTASTAT_SPAN_KIND_MAX },
	{ MUTASTAT_A_ACTION_FLAGS, U32, 50, 2 * MUTASTAT_SPAN_FLAG_IDLE - 1 },
	{ MUTASTAT_A_ACTION_GENERATION, U32, 50, MUTASTAT_GENERATION_MAX },
	{ MUTASTAT_A_ACTION_WHEN, NEST, 30, .nested = operand },
	{ MUTASTAT_A_ACTION_COLLECTION_KIND, U32, 50, MUTASTAT_COLLECTION_KIND_MAX },
	{ MUTASTAT_A_ACTION_COLLECTION_ID, NEST, 30, .nested = operand },
	{ MUTASTAT_A_ACTION_COLLECTION_FLAG, NEST, 30, .nested = operand },
	{}
};

static const struct field any_probe[] = {
	{ MUTASTAT_A_PROBE_NAME, TEXT, 80, MUTASTAT_MAX_TEXT_LEN },
	{ MUTASTAT_A_PROBE_FD, U32, 100, .value = the_victims_file },
	{ MUTASTAT_A_PROBE_AT_RETURN, FLAG, 30 },
	{ MUTASTAT_A_PROBE_MAX_RATE, U32, 20, .value = a_number },
	{ MUTASTAT_A_PROBE_BLIND, U32, 30, 2 * MUTASTAT_BLIND_QUEUES - 1 },
	{ MUTASTAT_A_PROBE_ACTION, NEST, 95, .nested = action, .limit = MUTASTAT_MAX_ACTIONS },
	{}
};

static const struct field probe[] = {
	{ MUTASTAT_A_PROBE_OFFSET, U64, 100, .value = a_site },
	{ .nested = any_probe }
};

static const struct field guarded_probe[] = {
	{ MUTASTAT_A_PROBE_OFFSET, U64, 100, .value = the_guarded_site },
	{ MUTASTAT_A_PROBE_SEMAPHORE, U64, 100, .value = the_semaphore },
	{ .nested = any_probe }
};

static const struct field name_rule[] = {
	{ MUTASTAT_A_RULE_GLOB, TEXT, 100, MUTASTAT_MAX_NAME_LEN },
	{ MUTASTAT_A_RULE_ROLE, U32, 100, MUTASTAT_ROLE_MAX },
	{ MUTASTAT_A_RULE_GENERATION, U32, 50, MUTASTAT_GENERATION_MAX },
	{}
};

static const struct field thread_rule[] = {
	{ MUTASTAT_A_RULE_TID, U32, 100, .value = a_thread },
	{ MUTASTAT_A_RULE_ROLE, U32, 100, MUTASTAT_ROLE_MAX },
	{}
};

static const struct field settings[] = {
	{ MUTASTAT_A_WATCH_PROFILE, TEXT, 30, MUTASTAT_MAX_NAME_LEN },
	{ MUTASTAT_A_WATCH_LABEL, TEXT, 30, MUTASTAT_MAX_TEXT_LEN },
	{ MUTASTAT_A_WATCH_BLIND, U32, 20, 2 * MUTASTAT_BLIND_QUEUES - 1 },
	{ MUTASTAT_A_WATCH_BLIND_REASON, TEXT, 30, MUTASTAT_MAX_TEXT_LEN },
	{ MUTASTAT_A_WATCH_CPUS, U32, 30, MUTASTAT_MAX_CPUS },
	{ MUTASTAT_A_WATCH_WINDOW_NS, U64, 40, .value = a_window, .limit = MUTASTAT_MAX_WINDOWS },
	{ MUTASTAT_A_WATCH_RULE, NEST, 50, .nested = name_rule, .limit = MUTASTAT_MAX_RULES },
	{ MUTASTAT_A_WATCH_RULE, NEST, 20, .nested = thread_rule },
	{ MUTASTAT_A_WATCH_PROBE, NEST, 40, .nested = probe, .limit = MUTASTAT_MAX_PROBES },
	{ MUTASTAT_A_WATCH_PROBE, NEST, 10, .nested = guarded_probe },
	{ MUTASTAT_A_WATCH_SAMPLE_PERIOD_NS, U64, 50, .value = a_period },
	{ MUTASTAT_A_WATCH_GOAL, U32, 30, MUTASTAT_PPM },
	{ MUTASTAT_A_WATCH_EPOCH_NS, U64, 50, .value = a_period },
	{}
};

#define ID(percent)	{ MUTASTAT_A_WATCH_ID, U32, percent, .value = a_watch }
#define PID		{ MUTASTAT_A_WATCH_PID, U32, 100, .value = a_victim }
#define DEVICE		{ MUTASTAT_A_WATCH_OWNER_FD, U32, 100, .value = a_device }
#define SEQUENCE	{ MUTASTAT_A_EVENT_SEQUENCE, U64, 60, .value = a_number }

static const struct operation {
	const char *name;
	int command;
	bool dumps;
	struct field fields[4];
} operations[] = {
	{ "watch-new", MUTASTAT_CMD_WATCH_NEW, false, { PID, DEVICE } },
	{ "watch-new", MUTASTAT_CMD_WATCH_NEW, false, { PID, { MUTASTAT_A_WATCH_PINNED, FLAG, 100 } } },
	{ "watch-set", MUTASTAT_CMD_WATCH_SET, false, { ID(100) } },
	{ "watch-reset", MUTASTAT_CMD_WATCH_RESET, false, { ID(100) } },
	{ "watch-del", MUTASTAT_CMD_WATCH_DEL, false, { ID(100) } },
	{ "watch-subscribe", MUTASTAT_CMD_WATCH_SUBSCRIBE, false,
	  { ID(100), DEVICE, { MUTASTAT_A_WATCH_TIMELINE, FLAG, 50 } } },
	{ "watch-get", MUTASTAT_CMD_WATCH_GET, true,
	  { ID(80), { MUTASTAT_A_WATCH_BRIEF, FLAG, 15 }, { MUTASTAT_A_WATCH_LEAN, FLAG, 15 } } },
	{ "thread-get", MUTASTAT_CMD_THREAD_GET, true,
	  { ID(100), { MUTASTAT_A_THREAD_TID, U32, 90, .value = a_thread } } },
	{ "collection-get", MUTASTAT_CMD_COLLECTION_GET, true, { ID(100), SEQUENCE } },
	{ "event-get", MUTASTAT_CMD_EVENT_GET, true, { ID(100), SEQUENCE } },
	{ "series-get", MUTASTAT_CMD_SERIES_GET, true,
	  { ID(100), { MUTASTAT_A_SERIES_FROM_NS, U64, 60, .value = a_time },
	    { MUTASTAT_A_SERIES_TO_NS, U64, 60, .value = a_time } } },
	{ "distribution-get", MUTASTAT_CMD_DISTRIBUTION_GET, true,
	  { ID(80), { MUTASTAT_A_DISTRIBUTION_WANTED, U32, 60, (2 << MUTASTAT_INTERVAL_MAX) - 1 } } },
};

enum flaw { NONE, MISSING, TWICE, AT_EDGE, WRONG_SIZE, WRONG_TYPE, NESTED, NR_FLAWS };

static void put_fields(struct nl_msg *request, const struct field *fields);

static uint64_t valid_value(const struct field *field)
{
	if (field->value)
		return field->value();
	return one_in(8) ? field->most : below(field->most + 1);
}

static void put_text(struct nl_msg *request, int type, size_t most, bool at_edge)
{
	char text[2 * MUTASTAT_MAX_TEXT_LEN];

	if (at_edge)
		awkward_text(text, pick(most + 1, 0, most, sizeof(text) - 1));
	else if (one_in(4))
		awkward_text(text, one_in(2) ? most : 1 + below(most));
	else	/* So that ends meet their beginnings, and globs their threads. */
		strcpy(text, pick("gc-*", "app-?", "*"));
	nla_put(request, type, strlen(text) + (!at_edge || one_in(2)), text);
}

static void put_field(struct nl_msg *request, const struct field *field, enum flaw flaw)
{
	int type = flaw == WRONG_TYPE ? (int)(one_in(4) ? roll() & 0xffff : below(50)) : field->type;
	uint64_t values[] = { flaw == AT_EDGE ? edge() : valid_value(field), roll() };
	struct nlattr *nest;

	if (flaw == WRONG_SIZE) {
		nla_put(request, type, below(sizeof(values)), values);
	} else if (flaw == NESTED || field->form == NEST) {
		nest = nla_nest_start(request, flaw == AT_EDGE ? type : NLA_F_NESTED | type);
		if (!nest)
			return;
		if (flaw == NESTED)
			put_field(request, field, NONE);
		else
			put_fields(request, field->nested);
		nla_nest_end(request, nest);
	} else if (field->form == TEXT) {
		put_text(request, type, field->most, flaw == AT_EDGE);
	} else {
		/* Little-endian, so that the first four bytes are the value as a u32. */
		nla_put(request, type, field->form == U64 ? 8 : field->form == U32 ? 4 : 0, values);
	}
}

static unsigned int count_repeats(const struct field *field)
{
	if (below(100) >= field->percent)
		return 0;
	if (!field->limit)
		return 1;
	return one_in(field->nested == probe ? 200 : 30) ? field->limit + below(2) : 1 + below(4);
}

static void put_fields(struct nl_msg *request, const struct field *fields)
{
	const struct field *field;

	for (field = fields; field->type; field++) {
		for (unsigned int left = count_repeats(field); left; left--) {
			enum flaw flaw = spoil_odds && one_in(spoil_odds) ? 1 + below(NR_FLAWS - 1) : NONE;

			if (flaw != MISSING)
				put_field(request, field, flaw);
			if (flaw == TWICE)
				put_field(request, field, pick(NONE, AT_EDGE));
		}
	}
	if (field->nested)
		put_fields(request, field->nested);
}

/* The message's type is left alone, so that it reaches this family and no other. */
static void spoil_bytes(struct nlmsghdr *message)
{
	unsigned char *payload = nlmsg_data(message);
	int size = nlmsg_datalen(message);

	if (one_in(3))
		message->nlmsg_len -= 1 + below(size);
	else if (one_in(8))
		message->nlmsg_flags ^= 2 << below(15);
	else
		for (int left = 1 + below(3); left; left--)
			payload[below(size)] ^= one_in(2) ? 1UL << below(8) : roll();
}

static const char *row_name(const struct operation *operation, bool dump, bool root)
{
	static char name[48];

	sprintf(name, "%s %s%s", root ? "root" : "user", operation->name, dump ? " dump" : "");
	return name;
}

/* Keeps every watch within reach, by ending one that has to make room. */
static void remember(uint32_t id)
{
	uint32_t *place = &me->ids[below(NR_WATCHES)];

	for (int i = 0; i < NR_WATCHES; i++)
		if (link_do(MUTASTAT_CMD_EVENT_GET, me->ids[i]) < 0)
			place = &me->ids[i];
	link_do(MUTASTAT_CMD_WATCH_DEL, *place);
	*place = id;
}

/* The dump stays open under later requests, until a reader with no patience closes it. */
static void dump_badly(struct nl_msg *request)
{
	static int fd;
	char tiny[64];
	int bytes = 1;

	if (!fd || one_in(2)) {
		if (fd)
			close(fd);
		fd = link_socket();
		if (one_in(2))
			setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof(bytes));
		tally("dump abandoned", 0);
	}
	link_send(fd, request);
	for (int left = below(6); left; left--)
		tally("dump read in scraps",
		      or_errno(recv(fd, tiny, below(sizeof(tiny)), pick(0, 0, MSG_PEEK, MSG_TRUNC))));
}

static void send_one(void)
{
	const struct operation *operation = &operations[below(ARRAY_SIZE(operations))];
	bool dump = operation->dumps && one_in(2), spoilt = one_in(8);
	struct nl_msg *request;
	int result, command;

	/* Watches must live a while, if their probes are to be hit. */
	if ((operation->command == MUTASTAT_CMD_WATCH_NEW ||
	     operation->command == MUTASTAT_CMD_WATCH_DEL) && !one_in(4))
		return;
	whose = one_in(8) ? &workers[below(NR_WORKERS)] : me;
	spoil_odds = pick(0, 0, 0, 4, 20, 100);
	request = link_request(operation->command, (dump ? NLM_F_DUMP : 0) | pick(0, NLM_F_ACK), 0);
	put_fields(request, operation->fields);
	if (operation->command <= MUTASTAT_CMD_WATCH_SET)
		put_fields(request, settings);
	if (dump && one_in(3)) {
		dump_badly(request);
		return;
	}
	if (spoilt)
		spoil_bytes(nlmsg_hdr(request));
	command = genlmsg_hdr(nlmsg_hdr(request))->cmd;
	result = link_transact(request);
	tally(spoilt ? "spoilt as bytes" : row_name(operation, dump, !getuid()), result);
	if (result == -EMSGSIZE)
		complain("%s: the reply did not fit", operation->name);
	if (result > 0 && command == MUTASTAT_CMD_WATCH_GET && link_parse_totals().probe_hits)
		tally("probes seen to be hit", 0);
	else if (result > 0 && command == MUTASTAT_CMD_WATCH_NEW)
		remember(link_number(MUTASTAT_A_WATCH_ID));
}

static void read_quietly(const char *path)
{
	tally("debugfs file read", read_view(path));
}

/* A victim may also have died of a probe in the middle of an instruction. */
static void change_the_scene(void)
{
	pid_t *pid = &me->victims[below(NR_VICTIMS)];
	int *device = &devices[below(NR_DEVICES)];
	struct pollfd events = { *device, POLLIN };
	uint64_t sequence;
	char folder[32];

	if (poll(&events, 1, 0) == 1 && events.revents & POLLIN)
		tally("events announced", or_errno(read(*device, &sequence, sizeof(sequence))));
	if (one_in(4)) {
		close(*device);
		*device = open_device();
	}
	if (!getuid() && one_in(4)) {
		sprintf(folder, "*-%u", me->ids[below(NR_WATCHES)]);
		visit_views(folder, read_quietly);
	}
	if (one_in(10))
		kill(*pid, SIGKILL);
	if (waitpid(*pid, NULL, WNOHANG))
		*pid = spawn_victim("calm", NULL);
}

static void work(int64_t until_ns)
{
	for (int i = 0; i < NR_VICTIMS; i++)
		me->victims[i] = spawn_victim("calm", NULL);
	for (int i = 0; i < NR_DEVICES; i++)
		devices[i] = open_device();
	while (wall_ns() < until_ns) {
		for (int i = 0; i < 30; i++)
			send_one();
		change_the_scene();
	}
	for (int i = 0; i < NR_WATCHES; i++)
		link_do(MUTASTAT_CMD_WATCH_DEL, me->ids[i]);
	_exit(0);
}

void fuzz_netlink(int64_t until_ns)
{
	pid_t pids[NR_WORKERS];

	for (int root = 1; root >= 0; root--)
		for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
			for (int dump = 0; dump <= operations[i].dumps; dump++)
				tally_declare(row_name(&operations[i], dump, root));
	tally_declare("spoilt as bytes", "dump abandoned", "dump read in scraps",
		      "probes seen to be hit", "events announced", "debugfs file read");
	/* That leaves the victim's copy as the only regular file that a probe could name. */
	close(TALLY_FD);
	workers = shared_memory(NR_WORKERS * sizeof(*workers));
	for (int i = 0; i < NR_WORKERS; i++) {
		me = &workers[i];
		pids[i] = fork_child();
		if (pids[i])
			continue;
		if (!i) {
			become_nobody();
			close(link_fd);
			link_fd = link_socket();
		}
		work(until_ns);
	}
	for (int i = 0; i < NR_WORKERS; i++)
		require(succeeds(pids[i]));
}
