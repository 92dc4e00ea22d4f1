// SPDX-License-Identifier: GPL-2.0
/* Straight from attributes: making JSON of them would cost more than the rest of a scrape. */
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "discover/fleet.h"
#include "module/decode.h"
#include "module/kernel.h"
#include "module/reading.h"

const char *const pause_cause_names[] = { "stopping", "running", "waiting", "blocked", NULL };

const int curve_attributes[] = { MUTASTAT_A_MMU_EFFECTIVE, MUTASTAT_A_MMU_CPU, MUTASTAT_A_MMU_PAUSE };

const uint64_t bucket_bounds_ns[] = {
	100 * NS_PER_US, 300 * NS_PER_US, NS_PER_MS, 3 * NS_PER_MS, 10 * NS_PER_MS, 30 * NS_PER_MS,
	100 * NS_PER_MS, 300 * NS_PER_MS, NS_PER_S, 3 * NS_PER_S, 10 * NS_PER_S,
};

const int64_t usual_windows_ns[] = { 10 * NS_PER_MS, 100 * NS_PER_MS, NS_PER_S, 10 * NS_PER_S };

/* Which of a process's watches is exported. Below these counts how much a watch can see. */
enum { RANK_PROFILE = 1 << 6, RANK_PINNED = 1 << 7, RANK_SAME_USER = 1 << 8, RANK_OWN = 1 << 9 };

struct scrape {
	struct readings *readings;
	uid_t uid;
};

/* Fills the array @table from a nest, which may be missing. */
#define parse_nest(table, nest)							\
	nla_parse(table, ARRAY_SIZE(table) - 1, (nest) ? nla_data(nest) : NULL,	\
		  (nest) ? nla_len(nest) : 0, NULL)

static uint64_t number(const struct nlattr *attribute)
{
	return attribute ? decode_integer(attribute) : UNAVAILABLE;
}

static void read_usage(struct reading *reading, const struct nlattr *nest)
{
	struct nlattr *usage[MUTASTAT_A_USAGE_MAX + 1];
	uint64_t role;

	parse_nest(usage, nest);
	role = number(usage[MUTASTAT_A_USAGE_ROLE]);
	if (role >= NR_ROLES)
		return;
	reading->figures[FIGURE_CPU + role] = number(usage[MUTASTAT_A_USAGE_CPU_NS]);
	reading->figures[FIGURE_WAIT + role] = number(usage[MUTASTAT_A_USAGE_WAIT_NS]);
	reading->figures[FIGURE_THREADS + role] = number(usage[MUTASTAT_A_USAGE_THREADS]);
}

static void read_causes(struct reading *reading, const struct nlattr *nest)
{
	static const int types[NR_CAUSES] = {
		MUTASTAT_A_PAUSE_STOPPING_NS, MUTASTAT_A_PAUSE_RUNNING_NS,
		MUTASTAT_A_PAUSE_WAITING_NS, MUTASTAT_A_PAUSE_BLOCKED_NS,
	};
	struct nlattr *pause[MUTASTAT_A_PAUSE_MAX + 1];

	parse_nest(pause, nest);
	for (int i = 0; i < NR_CAUSES; i++)
		reading->figures[FIGURE_CAUSES + i] = number(pause[types[i]]);
	reading->figures[FIGURE_PAUSE_THROTTLED] = number(pause[MUTASTAT_A_PAUSE_THROTTLED_NS]);
}

static bool is_usual(int64_t window_ns)
{
	for (int i = 0; i < NR_USUAL_WINDOWS; i++)
		if (usual_windows_ns[i] == window_ns)
			return true;
	return false;
}

static void read_window(struct reading *reading, const struct nlattr *nest, bool only_usual)
{
	struct nlattr *mmu[MUTASTAT_A_MMU_MAX + 1], *point[MUTASTAT_A_POINT_MAX + 1];
	uint64_t *figures = reading->figures + (size_t)reading->nr_windows * NR_CURVES, window_ns;

	parse_nest(mmu, nest);
	window_ns = number(mmu[MUTASTAT_A_MMU_WINDOW_NS]);
	if (reading->nr_windows == MAX_EXPORTED_WINDOWS || (only_usual && !is_usual(window_ns)))
		return;
	reading->windows_ns[reading->nr_windows++] = window_ns;
	for (int i = 0; i < NR_CURVES; i++) {
		parse_nest(point, mmu[curve_attributes[i]]);
		figures[FIGURE_MMU + i] = number(point[MUTASTAT_A_POINT_MMU]);
		figures[FIGURE_RECENT_MMU + i] = number(point[MUTASTAT_A_POINT_RECENT_MMU]);
	}
}

static void read_lists(struct reading *reading, struct nlmsghdr *message)
{
	struct nlattr *windows[MUTASTAT_MAX_WINDOWS], *attribute;
	int nr_windows = 0, left;

	nlmsg_for_each_attr(attribute, message, GENL_HDRLEN, left) {
		int type = nla_type(attribute);

		if (type == MUTASTAT_A_WATCH_USAGE)
			read_usage(reading, attribute);
		else if (type == MUTASTAT_A_WATCH_MMU && nr_windows < MUTASTAT_MAX_WINDOWS)
			windows[nr_windows++] = attribute;
	}
	for (int i = 0; i < nr_windows; i++)
		read_window(reading, windows[i], nr_windows > MAX_EXPORTED_WINDOWS);
}

/* Another user's watch comes last, since its owner chooses what it counts. */
static unsigned int rank_of(struct nlattr **watch, uid_t uid)
{
	return (number(watch[MUTASTAT_A_WATCH_OWNER_UID]) == uid ? RANK_SAME_USER : 0) +
	       (watch[MUTASTAT_A_WATCH_PINNED] ? RANK_PINNED : 0) +
	       (watch[MUTASTAT_A_WATCH_PROFILE] ? RANK_PROFILE : 0) +
	       __builtin_popcount(~(uint32_t)number(watch[MUTASTAT_A_WATCH_BLIND]));
}

static struct reading *add_reading(struct readings *readings)
{
	struct reading *reading;

	if (readings->count == readings->capacity) {
		readings->capacity = 2 * readings->capacity + 16;
		readings->items = must(reallocarray(readings->items, readings->capacity,
						    sizeof(*reading)));
	}
	reading = &readings->items[readings->count++];
	reading->nr_windows = 0;
	reading->profile[0] = '\0';
	for (int i = 0; i < NR_FIGURES; i++)
		reading->figures[i] = UNAVAILABLE;
	return reading;
}

static void on_watch(void *context, struct nlmsghdr *message)
{
	struct nlattr *watch[MUTASTAT_A_WATCH_MAX + 1];
	struct scrape *scrape = context;
	struct reading *reading;
	uint64_t *figures;

	/* A process in another pid namespace has no pid here. */
	if (nlmsg_parse(message, GENL_HDRLEN, watch, MUTASTAT_A_WATCH_MAX, NULL) ||
	    watch[MUTASTAT_A_WATCH_EXITED] || !number(watch[MUTASTAT_A_WATCH_PID]))
		return;
	reading = add_reading(scrape->readings);
	reading->id = number(watch[MUTASTAT_A_WATCH_ID]);
	reading->pid = number(watch[MUTASTAT_A_WATCH_PID]);
	reading->rank = rank_of(watch, scrape->uid);
	nla_strlcpy(reading->comm, watch[MUTASTAT_A_WATCH_COMM], sizeof(reading->comm));
	if (watch[MUTASTAT_A_WATCH_PROFILE])
		nla_strlcpy(reading->profile, watch[MUTASTAT_A_WATCH_PROFILE],
			    sizeof(reading->profile));
	figures = reading->figures;
	figures[FIGURE_ELAPSED] = number(watch[MUTASTAT_A_WATCH_ELAPSED_NS]);
	figures[FIGURE_CPUS] = number(watch[MUTASTAT_A_WATCH_CPUS]);
	figures[FIGURE_LOST] = number(watch[MUTASTAT_A_WATCH_LOST_EVENTS]);
	figures[FIGURE_THROTTLED] = number(watch[MUTASTAT_A_WATCH_THROTTLED_NS]);
	/* A profile need not see where collections end, and then none is not 0. */
	figures[FIGURE_COLLECTIONS] = number(watch[MUTASTAT_A_WATCH_COLLECTIONS]) ?: UNAVAILABLE;
	read_causes(reading, watch[MUTASTAT_A_WATCH_ALL_PAUSES]);
	read_lists(reading, message);
}

/* Each of the module's buckets goes whole to the bound that its midpoint is under. */
static void read_buckets(uint64_t *figures, struct nlattr *midpoints, struct nlattr *counts)
{
	const char *midpoint = nla_data(midpoints), *end = midpoint + nla_len(midpoints);
	const char *count = nla_data(counts);
	uint64_t below = 0, value;

	for (int i = 0; i < NR_BOUNDS; i++) {
		for (; midpoint < end; midpoint += sizeof(value), count += sizeof(value)) {
			memcpy(&value, midpoint, sizeof(value));
			if (value > bucket_bounds_ns[i])
				break;
			memcpy(&value, count, sizeof(value));
			below += value;
		}
		figures[i] = below;
	}
}

static struct reading *find_reading(const struct readings *readings, uint32_t id)
{
	return bsearch(&id, readings->items, readings->count, sizeof(struct reading), compare_ids);
}

static void on_distribution(void *context, struct nlmsghdr *message)
{
	struct nlattr *from[MUTASTAT_A_DISTRIBUTION_MAX + 1];
	struct reading *reading;
	uint64_t *figures;
	bool pauses;

	if (nlmsg_parse(message, GENL_HDRLEN, from, MUTASTAT_A_DISTRIBUTION_MAX, NULL))
		return;
	reading = find_reading(context, number(from[MUTASTAT_A_DISTRIBUTION_ID]));
	if (!reading)
		return;
	pauses = number(from[MUTASTAT_A_DISTRIBUTION_INTERVAL]) == MUTASTAT_INTERVAL_PAUSES;
	figures = reading->figures + (pauses ? FIGURE_PAUSES : FIGURE_STALLS);
	read_buckets(figures, from[MUTASTAT_A_DISTRIBUTION_MIDPOINTS_NS],
		     from[MUTASTAT_A_DISTRIBUTION_COUNTS]);
	figures[NR_BOUNDS] = number(from[MUTASTAT_A_DISTRIBUTION_COUNT]);
	figures[NR_BOUNDS + 1] = number(from[MUTASTAT_A_DISTRIBUTION_TOTAL_NS]);
}

int compare_ids(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

/* Among equals the oldest wins, so that a passing 'attach' does not reset the counters. */
static int by_process_best_first(const void *left, const void *right)
{
	const struct reading *a = left, *b = right;

	return a->pid - b->pid ?: (int)b->rank - (int)a->rank ?: compare_ids(a, b);
}

/* No other watch is sure to last as long as this program. */
static void prefer_own(void *context, pid_t pid, uint32_t id)
{
	struct reading *reading = find_reading(context, id);

	(void)pid;
	if (reading)
		reading->rank = RANK_OWN;
}

static void keep_best_watches(struct readings *readings)
{
	struct reading *items = readings->items;
	size_t kept = 1;

	qsort(items, readings->count, sizeof(*items), by_process_best_first);
	for (size_t i = 1; i < readings->count; i++)
		if (items[i].pid != items[kept - 1].pid)
			items[kept++] = items[i];
	readings->count = kept;
	qsort(items, kept, sizeof(*items), compare_ids);
}

int readings_take(struct readings *readings)
{
	struct scrape scrape = { readings, geteuid() };
	int err;

	readings->count = 0;
	err = kernel_dump(MUTASTAT_CMD_WATCH_GET, on_watch, &scrape);
	if (err || !readings->count)
		return err;
	fleet_each(prefer_own, readings);
	keep_best_watches(readings);
	return kernel_dump(MUTASTAT_CMD_DISTRIBUTION_GET, on_distribution, readings);
}
