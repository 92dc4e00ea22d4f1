// SPDX-License-Identifier: GPL-2.0
#include <linux/mutastat.h>
#include <string.h>

#include "base/names.h"
#include "report/causes.h"
#include "report/history.h"
#include "report/report.h"
#include "report/verdict.h"

const char *const curve_names[] = { "effective", "cpu", "pause", NULL };

static const char *const identity_keys[] = {
	"pid", "comm", "profile", "label", "id", "owner_uid", "pinned", "exited", NULL
};

static void copy_members(json_object *to, json_object *from, const char *const *keys)
{
	for (; *keys; keys++)
		copy_member(to, from, *keys);
}

static json_object *find_usage(json_object *watch, const char *role)
{
	json_object *usage;

	for (size_t i = 0; (usage = item_at(get(watch, "usage"), i)); i++)
		if (!strcmp(get_text(usage, "role"), role))
			break;
	return usage;
}

static json_object *quotient(json_object *part, int64_t whole)
{
	return part && whole ? new_ratio(json_object_get_double(part) / whole) : NULL;
}

static void add_roles(json_object *report, json_object *watch)
{
	bool blind = get_int(watch, "blind") & MUTASTAT_BLIND_COLLECTOR;
	json_object *roles = put_object(report, "roles");
	int64_t total_ns = 0;

	for (int i = 0; role_names[i]; i++) {
		json_object *usage = find_usage(watch, role_names[i]);
		json_object *role = put_object(roles, role_names[i]);

		total_ns += get_int(usage, "cpu_ns");
		if (blind && i == MUTASTAT_ROLE_GC)
			usage = NULL;
		for (const struct usage_figure *figure = usage_figures; figure->key; figure++)
			copy_member(role, usage, figure->key);
		put(role, "ipc", quotient(get(role, "instructions"), get_int(role, "core_cycles")));
		copy_member(role, usage, "threads");
	}
	put_int(report, "cpu_ns", total_ns);
	put(report, "gc_share", quotient(get(get(roles, "gc"), "cpu_ns"), total_ns));
}

static void add_count(json_object *pmu, json_object *roles, const char *key, const char *share)
{
	int64_t total = 0;

	for (const char *const *role = role_names; *role; role++)
		total += get_int(get(roles, *role), key);
	put_int(pmu, key, total);
	put(pmu, share, quotient(get(get(roles, "gc"), key), total));
}

static void add_pmu(json_object *report, json_object *watch)
{
	json_object *pmu;

	if (get_int(watch, "pmu_state") != MUTASTAT_PMU_COUNTING) {
		put(report, "pmu", NULL);
		return;
	}
	pmu = put_object(report, "pmu");
	add_count(pmu, get(report, "roles"), "core_cycles", "gc_cycle_share");
	add_count(pmu, get(report, "roles"), "instructions", "gc_instruction_share");
}

const char *report_why_no_pmu(json_object *watch)
{
	switch (get_int(watch, "pmu_state")) {
	case MUTASTAT_PMU_ABSENT:
		return "there is no PMU here that counts them; use a machine, or a guest, that has one";
	case MUTASTAT_PMU_BUSY:
		return "a CPU had no counters to spare; stop other users of perf, and measure again";
	case MUTASTAT_PMU_DENIED:
		return "the PMU takes CAP_PERFMON; run mutastat as root";
	default:
		return NULL;
	}
}

static void add_why_no_pmu(json_object *reasons, json_object *watch)
{
	if (report_why_no_pmu(watch))
		put(reasons, "pmu", new_text(report_why_no_pmu(watch)));
}

static void add_intervals(json_object *report, json_object *watch)
{
	json_object *pauses = get(watch, "pauses");

	copy_member(report, watch, "pauses");
	if (pauses) {
		put(pauses, "collections", json_object_get(get(watch, "collection_pauses")));
		put(pauses, "final_ns", json_object_get(get(watch, "final_pause_ns")));
		causes_report(pauses, watch);
	}
	copy_member(report, watch, "stalls");
}

static void add_quota(json_object *report, json_object *watch)
{
	json_object *quota;

	copy_member(report, watch, "throttled_ns");
	copy_member(report, watch, "quantum_ns");
	if (!get_int(watch, "quota_period_ns")) {
		put(report, "quota", NULL);
		return;
	}
	quota = put_object(report, "quota");
	copy_member(quota, watch, "quota_ns");
	put_int(quota, "period_ns", get_int(watch, "quota_period_ns"));
	put(quota, "cpus", new_ratio(get_ratio(quota, "quota_ns") / get_ratio(quota, "period_ns")));
}

static void add_collections(json_object *report, json_object *watch)
{
	int64_t end_ns = get_int(watch, "start_ns") + get_int(watch, "elapsed_ns");
	json_object *records = put_array(report, "collections"), *share, *event;
	/* A profile need not see where collections end, and then none is not 0. */
	bool counted = get_int(watch, "collections") ||
		       (get(watch, "pauses") && !get_int(watch, "collection_pauses") &&
			!get_int(get(get(report, "roles"), "gc"), "cpu_ns"));

	for (size_t i = 0; (event = item_at(get(watch, "records"), i)); i++) {
		json_object *record = get(event, "collection");

		/* The records are read after the totals, so a live process may have added some. */
		if (get_flag(watch, "exited") || get_int(record, "end_ns") <= end_ns)
			json_object_array_add(records, json_object_get(record));
	}
	put(report, "collection_count", counted ? json_object_get(get(watch, "collections")) : NULL);
	share = put_object(report, "mutator_share");
	copy_member(share, get(watch, "last_sample"), "mean");
	copy_member(share, get(watch, "last_sample"), "average");
	copy_member(share, watch, "goal");
	copy_member(share, watch, "sample_period_ns");
	copy_member(report, get(watch, "last_collection"), "advice");
}

static json_object *find_or_add_probe(json_object *probes, const char *name)
{
	json_object *probe;

	for (size_t i = 0; (probe = item_at(probes, i)); i++)
		if (!strcmp(get_text(probe, "name"), name))
			return probe;
	probe = append_object(probes);
	put(probe, "name", new_text(name));
	return probe;
}

/* A site's name ends in '!' if it should always fire, and in '?' if it should at a pause. */
static void add_site(json_object *probes, json_object *site, bool paused)
{
	char *name __scoped = must(strdup(get_text(site, "name")));
	char *last = name + strlen(name) - !!*name;
	bool due = *last == '!' || (*last == '?' && paused), capped;
	json_object *probe;

	if (*last == '!' || *last == '?')
		*last = '\0';
	probe = find_or_add_probe(probes, name);
	capped = get_flag(probe, "capped") || get_flag(site, "capped");
	due |= get_flag(probe, "silent");
	put_int(probe, "sites", get_int(probe, "sites") + 1);
	put_int(probe, "hits", get_int(probe, "hits") + get_int(site, "hits"));
	put(probe, "capped", json_object_new_boolean(capped));
	put(probe, "silent", json_object_new_boolean(due && !capped && !get_int(probe, "hits")));
}

static void add_probes(json_object *report, json_object *watch)
{
	json_object *probes = put_array(report, "probes"), *sites = get(watch, "probe");

	/* Beginnings are placed after their ends, and read better before them. */
	for (size_t i = count_items(sites); i--;)
		add_site(probes, item_at(sites, i), get_int(get(watch, "pauses"), "count"));
}

static void add_by_curve(json_object *to, json_object *row, const char *key)
{
	for (const char *const *curve = curve_names; *curve; curve++)
		put(to, *curve, json_object_get(get(get(row, *curve), key)));
}

static void add_mmu(json_object *report, json_object *watch)
{
	json_object *rows = put_array(report, "mmu"), *from;

	for (size_t i = 0; (from = item_at(get(watch, "mmu"), i)); i++) {
		json_object *row = append_object(rows);

		copy_member(row, from, "window_ns");
		add_by_curve(row, from, "mmu");
		add_by_curve(put_object(row, "bmu"), from, "bmu");
		add_by_curve(put_object(row, "recent"), from, "recent");
		add_by_curve(put_object(row, "worst_start_ns"), from, "start_ns");
		add_by_curve(put_object(row, "approximate"), from, "approximate");
	}
}

static int longest_first(const void *left, const void *right)
{
	int64_t a = get_int(*(json_object *const *)left, "wall_ns");
	int64_t b = get_int(*(json_object *const *)right, "wall_ns");

	return (a < b) - (a > b);
}

json_object *report_phases(json_object *reply)
{
	json_object *phases = json_object_get(get(reply, "phase"));

	if (!phases)
		return must(json_object_new_array_ext(1));
	json_object_array_sort(phases, longest_first);
	return phases;
}

static void add_unavailable(json_object *report, json_object *watch)
{
	static const struct { const char *figure; unsigned int blinded_by; } figures[] = {
		{ "gc", MUTASTAT_BLIND_COLLECTOR },
		{ "pauses", MUTASTAT_BLIND_PAUSES },
		{ "stalls", MUTASTAT_BLIND_STALLS },
		{ "effective", ~0U },
		{ "cpu", MUTASTAT_BLIND_COLLECTOR | MUTASTAT_BLIND_PAUSES },
		{ "pause", MUTASTAT_BLIND_PAUSES },
	};
	json_object *reasons = put_object(report, "unavailable");
	unsigned int blind = get_int(watch, "blind");
	const char *reason = get_text(watch, "blind_reason");

	if (blind == MUTASTAT_BLIND_QUEUES)
		reason = "the runtime queues its tasks out of the kernel's sight; use the cpu curve";
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		if (blind & figures[i].blinded_by)
			put(reasons, figures[i].figure, new_text(reason));
	add_why_no_pmu(reasons, watch);
}

const char *report_headline(json_object *row)
{
	const char *const *curve = curve_names;

	while (*curve && !get(row, *curve))
		curve++;
	return *curve;
}

static json_object *headline_row_of(json_object *report, const char *curve)
{
	json_object *row, *best = NULL;

	for (size_t i = 0; (row = item_at(get(report, "mmu"), i)); i++)
		if (get(row, curve) && (!best || get_int(row, "window_ns") <= NS_PER_S))
			best = row;
	return best;
}

/* Once a process is throttled, its short windows have only the pause curve. */
json_object *report_headline_row(json_object *report)
{
	json_object *row = NULL;

	for (const char *const *curve = curve_names; *curve && !row; curve++)
		row = headline_row_of(report, *curve);
	return row;
}

json_object *report_watch(json_object *watch)
{
	static const char *const keys[] = {
		"cpus", "clock", "cycles_per_second", "start_ns", "elapsed_ns", "reset_ns",
		"epoch_ns", "lost_events", "self_reported", NULL
	};
	char *verdict __scoped = NULL;
	json_object *report = new_document();

	copy_members(report, watch, identity_keys);
	/* Holds its place near the top until the figures are in. */
	put(report, "verdict", NULL);
	copy_members(report, watch, keys);
	add_roles(report, watch);
	add_pmu(report, watch);
	add_intervals(report, watch);
	add_quota(report, watch);
	add_mmu(report, watch);
	add_collections(report, watch);
	put(report, "phases", report_phases(watch));
	add_unavailable(report, watch);
	add_probes(report, watch);
	copy_member(report, watch, "threads");
	history_report(report, watch);
	verdict = verdict_of(report);
	put(report, "verdict", new_text(verdict));
	return report;
}

bool report_uses_library(json_object *report)
{
	json_object *phase;

	for (size_t i = 0; (phase = item_at(get(report, "phases"), i)); i++)
		if (get_flag(phase, "self_reported"))
			return true;
	return get_flag(report, "self_reported");
}

json_object *report_threads(json_object *watch, json_object *threads)
{
	json_object *report = new_document();

	copy_members(report, watch, identity_keys);
	copy_member(report, watch, "cpus");
	copy_member(report, watch, "elapsed_ns");
	copy_member(report, watch, "self_reported");
	add_why_no_pmu(put_object(report, "unavailable"), watch);
	put(report, "threads", threads);
	return report;
}

json_object *report_list(json_object *watches)
{
	json_object *report = new_document(), *rows = put_array(report, "watches"), *watch;

	for (size_t i = 0; (watch = item_at(watches, i)); i++)
		copy_members(append_object(rows), watch, identity_keys);
	return report;
}
