// SPDX-License-Identifier: GPL-2.0
/* One reading of a watch, in users' units, which netlink and debugfs only print. */
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "counts.h"
#include "phases.h"
#include "snapshot.h"

/* What each curve must be able to see. */
static const u32 curve_needs[MUTASTAT_NR_CURVES] = {
	[MUTASTAT_CURVE_PAUSE] = MUTASTAT_BLIND_PAUSES,
	[MUTASTAT_CURVE_CPU] = MUTASTAT_BLIND_PAUSES | MUTASTAT_BLIND_COLLECTOR,
	[MUTASTAT_CURVE_EFFECTIVE] = MUTASTAT_BLIND_PAUSES | MUTASTAT_BLIND_COLLECTOR |
				     MUTASTAT_BLIND_STALLS | MUTASTAT_BLIND_QUEUES,
};

/* Now, or the process's end. */
static struct mutastat_moment last_moment(struct mutastat_watch *watch, bool *exited)
{
	struct mutastat_moment now;

	raw_spin_lock_irq(&watch->lock);
	*exited = watch->exited;
	now = watch->exited ? watch->end : mutastat_moment_now();
	raw_spin_unlock_irq(&watch->lock);
	return now;
}

static struct mutastat_moment identify(struct mutastat_watch *watch,
				       struct mutastat_identity *identity)
{
	struct mutastat_moment now = last_moment(watch, &identity->exited);

	identity->id = watch->id;
	identity->pid = pid_vnr(watch->pid);
	identity->owner_uid = from_kuid_munged(current_user_ns(), watch->owner_uid);
	identity->pinned = !watch->owner;
	mutastat_target_get_comm(&watch->target, identity->comm);
	identity->description = watch->description;
	identity->description.blind = mutastat_watch_blind(watch);
	identity->self_reported = READ_ONCE(watch->spans.self_reported);
	identity->start_ns = mutastat_timestamp(&watch->start, &now, watch->start.cycles);
	identity->elapsed_ns = sub_or_zero(now.ns, watch->start.ns);
	return now;
}

void mutastat_identify(struct mutastat_watch *watch, struct mutastat_identity *identity)
{
	mutex_lock(&watch->mutex);
	identify(watch, identity);
	mutex_unlock(&watch->mutex);
}

static void read_roles(struct mutastat_watch *watch, struct mutastat_snapshot *snapshot)
{
	struct mutastat_counts counts[__MUTASTAT_ROLE_MAX] = {};
	u32 blind = snapshot->identity.description.blind;
	struct mutastat_usage *roles = snapshot->roles;
	u64 cycles[__MUTASTAT_ROLE_MAX];
	int role;

	mutastat_meter_cycles(watch, cycles);
	snapshot->pmu = mutastat_counts_update(watch);
	if (snapshot->pmu == MUTASTAT_PMU_COUNTING)
		mutastat_counts_by_role(watch, counts);
	mutastat_threads_fold(watch);
	raw_spin_lock_irq(&watch->lock);
	for (role = 0; role <= MUTASTAT_ROLE_MAX; role++) {
		roles[role].valid = role != MUTASTAT_ROLE_GC || !(blind & MUTASTAT_BLIND_COLLECTOR);
		roles[role].role = role;
		roles[role].threads = watch->exited ? watch->threads.most_by_role[role] :
						      watch->threads.by_role[role];
		roles[role].cycles = cycles[role];
		roles[role].cpu_ns = mutastat_cycles_to_ns(cycles[role]);
		roles[role].account = watch->threads.accounts[role];
		roles[role].counted = snapshot->pmu == MUTASTAT_PMU_COUNTING;
		roles[role].counts = counts[role];
	}
	raw_spin_unlock_irq(&watch->lock);
}

/* With one more that has lasted @open so far, unless that is 0. */
static struct mutastat_intervals intervals_of(const struct mutastat_histogram *finished, u64 open,
					      bool valid)
{
	return (struct mutastat_intervals){
		.valid = valid,
		.count = finished->count + !!open,
		.total_ns = mutastat_cycles_to_ns(finished->sum + open),
		.max_ns = mutastat_cycles_to_ns(max(finished->max, open)),
	};
}

struct mutastat_phase mutastat_phase_of(const struct mutastat_span *span,
					const struct mutastat_phase_counters *counters)
{
	return (struct mutastat_phase){
		.span = span,
		.count = READ_ONCE(counters->count),
		.wall_ns = mutastat_nonzero_ns(READ_ONCE(counters->wall)),
		.cpu_ns = mutastat_cycles_to_ns(READ_ONCE(counters->cpu)),
		.max_ns = mutastat_nonzero_ns(READ_ONCE(counters->max)),
	};
}

static void read_spans(struct mutastat_watch *watch, struct mutastat_snapshot *snapshot)
{
	const struct mutastat_spans *spans = &watch->spans;
	u32 blind = snapshot->identity.description.blind;
	unsigned int i;
	u64 open = 0;

	raw_spin_lock_irq(&watch->lock);
	if (spans->pause.depth && watch->exited)
		snapshot->final_pause_ns =
			mutastat_cycles_to_ns(sub_or_zero(watch->end.cycles, spans->pause.start));
	else if (spans->pause.depth)
		open = sub_or_zero(mutastat_now(), spans->pause.start);
	snapshot->pauses = intervals_of(&spans->pauses, open, !(blind & MUTASTAT_BLIND_PAUSES));
	snapshot->stalls = intervals_of(&spans->stalls, 0, !(blind & MUTASTAT_BLIND_STALLS));
	snapshot->collection_pauses = spans->collection_pauses;
	for (i = 0; i < spans->count; i++)
		snapshot->phases[i] = mutastat_phase_of(&spans->table[i], &spans->phases[i]);
	snapshot->nr_phases = i;
	raw_spin_unlock_irq(&watch->lock);
}

static void read_curves(struct mutastat_watch *watch, struct mutastat_snapshot *snapshot,
			const struct mutastat_moment *now)
{
	u32 blind = snapshot->identity.description.blind;
	u64 origin = watch->meter.curves_origin;
	unsigned int window, curve;

	snapshot->windows = watch->windows;
	snapshot->reset_ns = mutastat_timestamp(&watch->start, now, origin);
	mutastat_curves_read(&watch->meter.curves, !snapshot->identity.exited, snapshot->mmu);
	for (window = 0; window < watch->windows.count; window++) {
		for (curve = 0; curve < MUTASTAT_NR_CURVES; curve++) {
			struct mutastat_point *point = &snapshot->mmu[window][curve];

			point->valid &= !(blind & curve_needs[curve]);
			point->start = mutastat_timestamp(&watch->start, now, origin + point->start);
		}
	}
}

/* Turns cycles into nanoseconds and timestamps, and hides what means nothing to the caller. */
static void translate(struct mutastat_watch *watch, struct mutastat_event *event)
{
	struct mutastat_pause *pause = &event->pause;
	struct mutastat_who *who = NULL;
	u64 *time, *duration;
	struct mutastat_moment now;
	bool exited;

	now = last_moment(watch, &exited);
	if (event->type == EVENT_PAUSE) {
		time = &pause->start;
		duration = &pause->duration;
		who = &pause->last_to_stop;
	} else if (event->type == EVENT_STALL) {
		time = &event->stall.start;
		duration = &event->stall.duration;
		who = &event->stall.who;
	} else {
		time = &event->period.end;
		duration = &event->period.duration;
	}
	*time = *time ? mutastat_timestamp(&watch->start, &now, *time) : 0;
	*duration = mutastat_cycles_to_ns(*duration);
	if (who && task_active_pid_ns(current) != watch->owner_ns)
		who->tid = 0;
	if (event->type != EVENT_PAUSE)
		return;
	pause->stopping = mutastat_cycles_to_ns(pause->stopping);
	pause->running = mutastat_cycles_to_ns(pause->running);
	pause->waiting = mutastat_cycles_to_ns(pause->waiting);
	pause->throttled = mutastat_cycles_to_ns(pause->throttled);
	/* The parts must still add up, and rounding is not a time spent blocked. */
	if (!pause->blocked)
		pause->running = pause->duration - pause->stopping - pause->waiting;
	pause->blocked = pause->duration - pause->stopping - pause->running - pause->waiting;
}

static struct mutastat_pause pause_of(struct mutastat_watch *watch, const struct mutastat_pause *raw)
{
	struct mutastat_event event = { EVENT_PAUSE, .pause = *raw };

	translate(watch, &event);
	return event.pause;
}

static struct mutastat_period period_of(struct mutastat_watch *watch,
					const struct mutastat_period *raw)
{
	struct mutastat_event event = { EVENT_COLLECTION, .period = *raw };

	translate(watch, &event);
	return event.period;
}

static void read_history(struct mutastat_watch *watch, struct mutastat_snapshot *snapshot)
{
	const struct mutastat_meter *meter = &watch->meter;
	unsigned int i;

	snapshot->all_pauses = pause_of(watch, &meter->causes.sum);
	for (i = 0; i < meter->causes.nr_longest; i++)
		snapshot->longest[snapshot->nr_longest++] = pause_of(watch, &meter->causes.longest[i]);
	snapshot->quota = watch->capacity.quota;
	snapshot->quota.throttled_ns = watch->capacity.throttled_ns;
	snapshot->quantum_ns = watch->capacity.coarse_ns ?:
			       mutastat_cycles_to_ns(1ULL << mutastat_clock.quantum_shift);
	snapshot->sample_period_ns = meter->sample_period_ns;
	snapshot->epoch_ns = meter->epoch_ns;
	snapshot->goal_ppm = meter->collections.goal_ppm;
	snapshot->collections = meter->collections.count;
	if (snapshot->identity.description.blind & MUTASTAT_BLIND_COLLECTOR)
		return;
	snapshot->last_sample = period_of(watch, &meter->last_sample);
	if (meter->nr_records)
		snapshot->last_collection =
			period_of(watch, &meter->records[(meter->nr_records - 1) % NR_RECORDS]);
}

/* Visits the events still kept from number @first on, until @visit returns nonzero. */
int mutastat_snapshot_events(struct mutastat_watch *watch, u64 first,
			     mutastat_event_visitor *visit, void *arg)
{
	struct mutastat_event event;
	bool unseen;
	int ret = 0;

	mutex_lock(&watch->mutex);
	unseen = mutastat_watch_blind(watch) & MUTASTAT_BLIND_COLLECTOR;
	mutex_unlock(&watch->mutex);
	for (; !ret && mutastat_event_get(watch, &first, &event); first++) {
		if (event.type <= EVENT_SAMPLE)
			translate(watch, &event);
		if (event.type == EVENT_COLLECTION || event.type == EVENT_SAMPLE)
			event.period.unseen = unseen;
		ret = visit(first, &event, arg);
	}
	return ret;
}

/* The same for the collections' records, which are numbered apart. */
int mutastat_snapshot_collections(struct mutastat_watch *watch, u64 first,
				  mutastat_event_visitor *visit, void *arg)
{
	const struct mutastat_meter *meter = &watch->meter;
	struct mutastat_event event = { EVENT_COLLECTION };
	bool unseen;
	int ret = 0;

	mutex_lock(&watch->mutex);
	mutastat_meter_flush(watch);
	unseen = mutastat_watch_blind(watch) & MUTASTAT_BLIND_COLLECTOR;
	first = max(first, sub_or_zero(meter->nr_records, NR_RECORDS));
	for (; !ret && first < meter->nr_records; first++) {
		event.period = period_of(watch, &meter->records[first % NR_RECORDS]);
		event.period.unseen = unseen;
		ret = visit(first, &event, arg);
	}
	mutex_unlock(&watch->mutex);
	return ret;
}

/* Returns NULL if there is no memory. */
struct mutastat_snapshot *mutastat_snapshot_take(struct mutastat_watch *watch)
{
	struct mutastat_snapshot *snapshot = kvzalloc(sizeof(*snapshot), GFP_KERNEL);
	struct mutastat_moment now;

	if (!snapshot)
		return NULL;
	mutex_lock(&watch->mutex);
	mutastat_phases_update(watch->pid);
	/* Early, so that a snapshot that says the process has exited has all of it. */
	now = identify(watch, &snapshot->identity);
	mutastat_meter_flush(watch);
	read_roles(watch, snapshot);
	read_spans(watch, snapshot);
	read_curves(watch, snapshot, &now);
	read_history(watch, snapshot);
	snapshot->clock = watch->meter.clock;
	snapshot->cpus = watch->capacity.cpus;
	snapshot->lost_events = atomic64_read(&watch->lost_events) + watch->cells.overflows;
	snapshot->rules = mutastat_rules_get(watch->rules);
	snapshot->probes = &watch->probes;
	mutex_unlock(&watch->mutex);
	return snapshot;
}

void mutastat_snapshot_free(struct mutastat_snapshot *snapshot)
{
	if (!snapshot)
		return;
	mutastat_rules_put(snapshot->rules);
	kvfree(snapshot);
}
