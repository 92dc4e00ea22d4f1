// SPDX-License-Identifier: GPL-2.0
/*
 * The stress test. Time is cut into periods, each with one load of the module:
 *
 *   LOADED     every actor runs, and the witnesses are watched
 *   QUIET      the actors finish their steps; the witnesses must agree, and no watch may be left
 *   UNLOADING  the actors that hold the module only for moments race with its unload and load
 *
 * The storms go on throughout, and have pinned watches and a probe when the module goes.
 */
#include <err.h>
#include <sys/resource.h>

#include "actors.h"
#include "targets.h"

#define PERIOD_NS	(60 * SECOND)
/* After this long without a gap between the actors' holds on the module, they make one. */
#define RACE_NS		(5 * SECOND)
#define SLOW_NS		(5 * SECOND)
#define MIN_CPUS	4

struct scene *scene;
enum phase step_phase;
static pid_t actor_pids[MAX_ACTORS];

static void act(int index)
{
	const struct actor *actor = &actors[index];

	prctl(PR_SET_NAME, actor->name);
	while (step_phase != OVER) {
		bool acts;

		/* Said first, so that whoever changes the phase either sees it or is seen. */
		scene->in_step[index] = true;
		step_phase = scene->phase;
		link_family = scene->family;
		acts = actor->phases & step_phase;
		if (acts)
			actor->step();
		scene->in_step[index] = false;
		for (int64_t until_ns = wall_ns() + below(acts ? actor->most_rest_ns : 200 * MS);
		     wall_ns() < until_ns && scene->phase != OVER;)
			nap(actor->most_rest_ns < SECOND ? actor->most_rest_ns / 4 : 200 * MS);
	}
	_exit(0);
}

static void give_up(const char *who, const char *why)
{
	complain("%s %s", who, why);
	exit(tally_report());
}

static void run_out_of_time(int number)
{
	for (int i = 0; actors[i].name; i++)
		if (scene->in_step[i])
			printf("  %s is in a step\n", actors[i].name);
	give_up("the run", strsignal(number));
}

static void check_actors_live(void)
{
	for (int i = 0; actors[i].name; i++)
		if (waitpid(actor_pids[i], NULL, WNOHANG))
			give_up(actors[i].name, "died");
}

static bool is_between_steps(int index)
{
	check_actors_live();
	return !scene->in_step[index];
}

static void quieten(void)
{
	scene->phase = QUIET;
	for (int i = 0; actors[i].name; i++) {
		int64_t start_ns = wall_ns();

		if (!eventually(is_between_steps(i)))
			give_up(actors[i].name, "is stuck");
		if (wall_ns() - start_ns > SLOW_NS)
			printf("  waited %lld s for %s\n", (wall_ns() - start_ns) / SECOND,
			       actors[i].name);
	}
}

static void reload_under_fire(void)
{
	int64_t start_ns;
	int id, err;

	for (int i = 0; i < NR_TARGETS; i++) {
		id = link_watch(scene->targets[i], PINNED);
		expect("watch left for the unload", id);
	}
	expect("probe left for the unload", link_probe(id, victim.fd, victim.sites.pause));
	scene->phase = UNLOADING;
	nap(200 * MS + below(500 * MS));
	start_ns = wall_ns();
	while ((err = unload_module()) == -EWOULDBLOCK && wall_ns() - start_ns < PATIENCE_NS) {
		if (wall_ns() - start_ns > RACE_NS)
			scene->phase = QUIET;
		nap(MS);
	}
	if (!expect("module unloaded and loaded", err))
		give_up("the module", "is still held");
	load_module();
	scene->family = link_family;
	quieten();
}

/* A period that starts late is shortened to end at @until_ns, but lasts at least @least_ns. */
static void run_period(int64_t until_ns, int64_t least_ns)
{
	witnesses_watch(scene->witness_ids);
	scene->phase = LOADED;
	if (until_ns < wall_ns() + least_ns)
		until_ns = wall_ns() + least_ns;
	for (; wall_ns() < until_ns; nap(200 * MS))
		check_actors_live();
	quieten();
	witnesses_check();
	check_no_watch_is_left();
	reload_under_fire();
}

static void set_the_scene(void)
{
	/* Its first start reads it from the host, which would take an age once the storms are on. */
	require(succeeds(spawn_program((const char *[]){ "mutastat", "list", NULL }, -1)));
	scene = shared_memory(sizeof(*scene));
	scene->phase = QUIET;
	scene->family = link_family;
	actors_declare();
	tally_declare("watch left for the unload", "probe left for the unload",
		      "module unloaded and loaded", "storm unharmed");
	witnesses_start();
	scene->targets[0] = spawn(storm_threads);
	scene->targets[1] = spawn(storm_forks);
	scene->targets[2] = spawn(storm_renames);
	scene->targets[3] = spawn_victim("calm", NULL);
	/* The last is the one that gets the probe. */
	scene->targets[4] = spawn_victim("exec", &scene->exec_output);
	for (int i = 0; actors[i].name; i++) {
		actor_pids[i] = fork_child();
		if (!actor_pids[i])
			act(i);
	}
}

int main(int argc, char **argv)
{
	int64_t length_ns = guest_start(argc, argv, "stress SECONDS") * SECOND, start_ns = wall_ns();
	int periods = length_ns < 2 * PERIOD_NS ? 2 : length_ns / PERIOD_NS;

	if (sysconf(_SC_NPROCESSORS_ONLN) < MIN_CPUS)
		errx(2, "the guest has too few CPUs; give it %d with --cpus", MIN_CPUS);
	alarm((length_ns + 3 * PATIENCE_NS) / SECOND);
	set_the_scene();
	signal(SIGALRM, run_out_of_time);
	setpriority(PRIO_PROCESS, 0, -10);
	/* On a guest too slow to keep to the plan, the last periods are dropped. */
	for (int period = 1; period <= 2 || (period <= periods && wall_ns() < start_ns + length_ns);
	     period++) {
		printf("period %d of %d, at %lld s\n", period, periods, (wall_ns() - start_ns) / SECOND);
		run_period(start_ns + length_ns / periods * period, length_ns / periods / 3);
	}
	scene->phase = OVER;
	for (int i = 0; actors[i].name; i++)
		require(succeeds(actor_pids[i]));
	for (int i = 0; i < NR_TARGETS; i++)
		expect("storm unharmed", finish(scene->targets[i]) == SIGKILL ? 0 : -ECHILD);
	witnesses_finish();
	return guest_finish();
}
