// SPDX-License-Identifier: GPL-2.0
/*
 * A folder of files to cat for each watch, named PID-ID. They are read-only,
 * since lockdown refuses any other kind. Removing the folder waits for its
 * readers, so they need no reference to the watch.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "debugfs.h"
#include "snapshot.h"

struct debugfs_view {
	const char *name;
	/* One or the other. */
	void (*show_snapshot)(struct seq_file *m, const struct mutastat_snapshot *snapshot);
	int (*show_watch)(struct seq_file *m, struct mutastat_watch *watch);
	unsigned int bytes_per_thread;
};

static struct dentry *root;

static const char * const role_names[] = { "mutator", "gc", "jit", "service" };
static const char * const curve_names[] = { "pause", "cpu", "effective" };

/* Ends the line with users' text, in which anything but printable ASCII is in octal. */
static void put_text(struct seq_file *m, const char *text)
{
	seq_escape_str(m, text, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	seq_putc(m, '\n');
}

static void put_text_field(struct seq_file *m, const char *name, const char *text)
{
	seq_printf(m, "%-18s ", name);
	put_text(m, text);
}

static void put_field(struct seq_file *m, const char *name, u64 value)
{
	seq_printf(m, "%-18s %llu\n", name, value);
}

static void put_usage_heading(struct seq_file *m, bool counted)
{
	seq_printf(m, "%-8s %16s %14s %14s %14s %14s %14s %10s", "role", "cycles", "cpu_ns",
		   "runtime_ns", "user_ns", "system_ns", "wait_ns", "switches");
	if (counted)
		seq_printf(m, " %16s %16s", "core_cycles", "instructions");
}

static void put_usage(struct seq_file *m, const struct mutastat_usage *usage)
{
	const struct mutastat_account *account = &usage->account;

	seq_printf(m, "%-8s %16llu %14llu %14llu %14llu %14llu %14llu %10llu",
		   role_names[usage->role], usage->cycles, usage->cpu_ns, account->runtime_ns,
		   account->user_ns, account->system_ns, account->wait_ns, account->switches);
	if (usage->counted)
		seq_printf(m, " %16llu %16llu", usage->counts.of[PMU_CYCLES],
			   usage->counts.of[PMU_INSTRUCTIONS]);
}

static void put_intervals(struct seq_file *m, const char *name,
			  const struct mutastat_intervals *intervals)
{
	if (intervals->valid)
		seq_printf(m, "%-18s count %llu total_ns %llu max_ns %llu\n", name,
			   intervals->count, intervals->total_ns, intervals->max_ns);
	else
		put_text_field(m, name, "unavailable");
}

static void show_summary(struct seq_file *m, const struct mutastat_snapshot *snapshot)
{
	static const char * const pmu_states[] = { "off", "counting", "absent", "busy", "denied" };
	const struct mutastat_identity *identity = &snapshot->identity;
	int role;

	put_field(m, "pid", identity->pid);
	put_text_field(m, "comm", identity->comm);
	put_text_field(m, "profile", identity->description.profile);
	put_text_field(m, "state", identity->exited ? "exited" : "running");
	put_text_field(m, "clock", snapshot->clock == MUTASTAT_CLOCK_COUNTER ? "counter" :
									       "monotonic");
	put_field(m, "cycles_per_second", mutastat_clock.cycles_per_second);
	put_text_field(m, "pmu", pmu_states[snapshot->pmu]);
	put_field(m, "cpus", snapshot->cpus);
	put_field(m, "start_ns", identity->start_ns);
	put_field(m, "elapsed_ns", identity->elapsed_ns);
	put_field(m, "lost_events", snapshot->lost_events);
	if (snapshot->quota.quota_ns) {
		put_field(m, "quota_ns", snapshot->quota.quota_ns);
		put_field(m, "quota_period_ns", snapshot->quota.period_ns);
		put_field(m, "throttled_ns", snapshot->quota.throttled_ns);
	}
	put_field(m, "collections", snapshot->collections);
	put_intervals(m, "pauses", &snapshot->pauses);
	if (snapshot->final_pause_ns)
		put_field(m, "final_pause_ns", snapshot->final_pause_ns);
	put_intervals(m, "stalls", &snapshot->stalls);
	if (identity->description.blind)
		put_text_field(m, "unavailable", identity->description.blind_reason);

	seq_putc(m, '\n');
	put_usage_heading(m, snapshot->pmu == MUTASTAT_PMU_COUNTING);
	seq_puts(m, " threads\n");
	for (role = 0; role <= MUTASTAT_ROLE_MAX; role++) {
		if (snapshot->roles[role].valid) {
			put_usage(m, &snapshot->roles[role]);
			seq_printf(m, " %7u\n", snapshot->roles[role].threads);
		} else {
			seq_printf(m, "%-8s unavailable\n", role_names[role]);
		}
	}
}

static void put_ratio(struct seq_file *m, u32 ppm)
{
	seq_printf(m, " %u.%06u", ppm / MUTASTAT_PPM, ppm % MUTASTAT_PPM);
}

static void show_mmu(struct seq_file *m, const struct mutastat_snapshot *snapshot)
{
	unsigned int window, curve;

	seq_printf(m, "%-9s %13s %8s %8s %s\n", "curve", "window_ns", "mmu", "bmu",
		   "worst_start_ns");
	for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++) {
		for (window = 0; window < snapshot->windows.count; window++) {
			const struct mutastat_point *point = &snapshot->mmu[window][curve];

			seq_printf(m, "%-9s %13llu", curve_names[curve],
				   snapshot->windows.ns[window]);
			if (!point->valid) {
				seq_puts(m, " unavailable\n");
				continue;
			}
			put_ratio(m, point->mmu_ppm);
			put_ratio(m, point->bmu_ppm);
			seq_printf(m, " %llu%s\n", point->start,
				   point->approximate ? " approximate" : "");
		}
	}
}

static void show_pauses(struct seq_file *m, const struct mutastat_snapshot *snapshot)
{
	const struct mutastat_pause *pause;

	if (!snapshot->pauses.valid) {
		seq_puts(m, "unavailable\n");
		return;
	}
	seq_puts(m, "start_ns duration_ns stopping_ns running_ns waiting_ns blocked_ns throttled_ns last_to_stop\n");
	for (pause = snapshot->longest; pause < snapshot->longest + snapshot->nr_longest; pause++) {
		seq_printf(m, "%llu %llu ", pause->start, pause->duration);
		if (pause->stop_seen)
			seq_printf(m, "%llu", pause->stopping);
		else
			seq_putc(m, '-');
		seq_printf(m, " %llu %llu %llu %llu ", pause->running, pause->waiting,
			   pause->blocked, pause->throttled);
		put_text(m, pause->last_to_stop.comm[0] ? pause->last_to_stop.comm : "-");
	}
}

static int put_collection(u64 sequence, const struct mutastat_event *event, void *arg)
{
	static const char * const kinds[] = {
		"global", "young", "bootstrap", "mixed", "full", "degenerated", "old-increment"
	};
	static const char * const advice[] = { "none", "grow-young", "grow-old" };
	const struct mutastat_period *record = &event->period;
	struct seq_file *m = arg;

	seq_printf(m, "%8llu %-13s %16llu %14llu", record->id, kinds[record->kind], record->end,
		   record->duration);
	if (record->unseen) {
		seq_puts(m, " unavailable\n");
	} else {
		put_ratio(m, record->gcu_ppm);
		put_ratio(m, record->mu_ppm);
		seq_printf(m, " %s\n", advice[record->advice]);
	}
	return seq_has_overflowed(m);
}

static int show_collections(struct seq_file *m, struct mutastat_watch *watch)
{
	seq_printf(m, "%8s %-13s %16s %14s %8s %8s advice\n", "id", "kind", "end_ns", "duration_ns",
		   "gcu", "mu");
	mutastat_snapshot_collections(watch, 0, put_collection, m);
	return 0;
}

static void show_probes(struct seq_file *m, const struct mutastat_snapshot *snapshot)
{
	unsigned int i, count = mutastat_probes_count(snapshot->probes);

	seq_printf(m, "%12s name\n", "hits");
	for (i = 0; i < count; i++) {
		seq_printf(m, "%12lld ", atomic64_read(&snapshot->probes->list[i]->hits));
		put_text(m, snapshot->probes->list[i]->name);
	}
}

static void put_phase(struct seq_file *m, const struct mutastat_phase *phase)
{
	static const char * const kinds[] = { "pause", "stall", "work", "plain" };

	seq_printf(m, "%-5s %-6s %10llu %14llu %14llu %14llu ", kinds[phase->span->kind],
		   phase->span->self_reported ? "self" : "probe", phase->count, phase->wall_ns,
		   phase->cpu_ns, phase->max_ns);
	put_text(m, phase->span->name);
}

static void show_phases(struct seq_file *m, const struct mutastat_snapshot *snapshot)
{
	unsigned int i;

	seq_printf(m, "%-5s %-6s %10s %14s %14s %14s name\n", "kind", "source", "count", "wall_ns",
		   "cpu_ns", "max_ns");
	for (i = 0; i < snapshot->nr_phases; i++)
		put_phase(m, &snapshot->phases[i]);
}

static int put_threads(struct seq_file *m, struct mutastat_watch *watch, mutastat_thread_visitor *put)
{
	return min(mutastat_snapshot_threads(watch, &(struct mutastat_thread_cursor){}, put, m), 0);
}

static int put_thread_phases(const struct mutastat_thread_snapshot *thread, void *arg)
{
	const struct mutastat_phase *phase;
	struct seq_file *m = arg;

	for (phase = thread->phases; phase < thread->phases + thread->nr_phases; phase++) {
		seq_printf(m, "%7d %10llu %14llu %14llu ", thread->tid, phase->count,
			   phase->wall_ns, phase->cpu_ns);
		put_text(m, phase->span->name);
	}
	return seq_has_overflowed(m);
}

static int show_thread_phases(struct seq_file *m, struct mutastat_watch *watch)
{
	seq_printf(m, "%7s %10s %14s %14s name\n", "tid", "count", "wall_ns", "cpu_ns");
	return put_threads(m, watch, put_thread_phases);
}

/* Only once. The first row says which columns there are. */
static void put_threads_heading(struct seq_file *m, bool counted)
{
	if (m->count)
		return;
	seq_printf(m, "%7s %-8s ", "tid", "state");
	put_usage_heading(m, counted);
	seq_puts(m, " name\n");
}

static int put_thread(const struct mutastat_thread_snapshot *thread, void *arg)
{
	static const char * const states[] = { "sleeping", "waiting", "running", "exited" };
	struct seq_file *m = arg;

	put_threads_heading(m, thread->usage.counted);
	seq_printf(m, "%7d %-8s ", thread->tid, states[thread->state]);
	put_usage(m, &thread->usage);
	seq_putc(m, ' ');
	put_text(m, thread->comm);
	return seq_has_overflowed(m);
}

static int show_threads(struct seq_file *m, struct mutastat_watch *watch)
{
	int err = put_threads(m, watch, put_thread);

	put_threads_heading(m, false);
	return err;
}

static int show_timeline(struct seq_file *m, struct mutastat_watch *watch)
{
	struct mutastat_timeline_snapshot *timeline = mutastat_snapshot_timeline(watch, m->file);
	const struct mutastat_series_snapshot *series;
	unsigned int bin;

	if (IS_ERR(timeline))
		return PTR_ERR(timeline);
	put_field(m, "bin_ns", timeline->series[0].bin_ns);
	for (series = timeline->series; series < timeline->series + timeline->count; series++) {
		put_text_field(m, series->self_reported ? "own_series" : "series", series->name);
		for (bin = 0; bin * series->bin_ns < series->now_ns; bin++) {
			if (series->series.bins[bin] == MUTASTAT_UNSET)
				seq_puts(m, " -");
			else
				seq_put_decimal_ull(m, " ", series->series.bins[bin]);
		}
		seq_putc(m, '\n');
	}
	mutastat_snapshot_timeline_free(timeline);
	return 0;
}

static int show_distributions(struct seq_file *m, struct mutastat_watch *watch)
{
	static const char * const names[] = { "pauses", "stalls", "slices", "waits" };
	struct mutastat_distribution *d = kvmalloc(sizeof(*d), GFP_KERNEL);
	unsigned int interval, i;

	if (!d)
		return -ENOMEM;
	for (interval = 0; interval <= MUTASTAT_INTERVAL_MAX; interval++) {
		if (!mutastat_snapshot_distribution(watch, interval, d)) {
			seq_printf(m, "%s unavailable\n", names[interval]);
			continue;
		}
		seq_printf(m, "%s count %llu total_ns %llu max_ns %llu", names[interval], d->count,
			   d->total_ns, d->max_ns);
		if (d->count)
			seq_printf(m, " p50_ns %llu p90_ns %llu p99_ns %llu p999_ns %llu",
				   d->quantiles_ns[0], d->quantiles_ns[1], d->quantiles_ns[2],
				   d->quantiles_ns[3]);
		seq_putc(m, '\n');
		for (i = 0; i < d->nr_buckets; i++)
			seq_printf(m, "%16llu %llu\n", d->midpoints_ns[i], d->counts[i]);
	}
	kvfree(d);
	return 0;
}

static const struct debugfs_view views[] = {
	{ "summary", .show_snapshot = show_summary },
	{ "mmu", .show_snapshot = show_mmu },
	{ "pauses", .show_snapshot = show_pauses },
	{ "collections", .show_watch = show_collections },
	{ "probes", .show_snapshot = show_probes },
	{ "phases", .show_snapshot = show_phases },
	{ "thread_phases", .show_watch = show_thread_phases },
	{ "timeline", .show_watch = show_timeline },
	{ "distributions", .show_watch = show_distributions },
	{ "threads", .show_watch = show_threads, .bytes_per_thread = 160 },
};

static int render(struct seq_file *m, const struct mutastat_view_file *file)
{
	struct mutastat_snapshot *snapshot;

	if (file->view->show_watch)
		return file->view->show_watch(m, file->watch);
	snapshot = mutastat_snapshot_take(file->watch);
	if (!snapshot)
		return -ENOMEM;
	file->view->show_snapshot(m, snapshot);
	mutastat_snapshot_free(snapshot);
	return 0;
}

static int view_show(struct seq_file *m, void *unused)
{
	const struct mutastat_view_file *file = m->private;
	int err;

	if (!pid_vnr(file->watch->pid) || !mutastat_may_read(m->file, file->watch))
		return -EACCES;
	err = render(m, file);
	/* Again, since the process may have run a setuid program meanwhile. */
	return mutastat_may_read(m->file, file->watch) ? err : -EACCES;
}

/* A buffer that proves too small is doubled and filled all over again, so start near the size. */
static int view_open(struct inode *inode, struct file *file)
{
	struct mutastat_view_file *view = inode->i_private;
	size_t size = PAGE_SIZE;

	if (view->view->bytes_per_thread && mutastat_may_read(file, view->watch))
		size += (size_t)view->view->bytes_per_thread * data_race(view->watch->threads.records);
	return single_open_size(file, view_show, view, size);
}

static const struct file_operations view_fops = {
	.owner = THIS_MODULE,
	.open = view_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = single_release,
};

void mutastat_debugfs_add(struct mutastat_watch *watch)
{
	char name[24];
	size_t i;

	BUILD_BUG_ON(ARRAY_SIZE(views) > ARRAY_SIZE(watch->debugfs.files));
	snprintf(name, sizeof(name), "%d-%u", pid_nr(watch->pid), watch->id);
	watch->debugfs.dir = debugfs_create_dir(name, root);
	for (i = 0; i < ARRAY_SIZE(views); i++) {
		watch->debugfs.files[i] = (struct mutastat_view_file){ watch, &views[i] };
		debugfs_create_file(views[i].name, 0444, watch->debugfs.dir,
				    &watch->debugfs.files[i], &view_fops);
	}
}

void mutastat_debugfs_remove(struct mutastat_watch *watch)
{
	debugfs_remove(watch->debugfs.dir);
}

void __init mutastat_debugfs_init(void)
{
	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void mutastat_debugfs_exit(void)
{
	debugfs_remove(root);
}
