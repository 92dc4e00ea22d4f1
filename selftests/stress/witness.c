// SPDX-License-Identifier: GPL-2.0
/*
 * The truth is each witness's own cgroup, which sums the same run time as schedstat does, but
 * also has what a thread uses after it is reaped. Both views are read while the witness is stopped.
 */
#include <math.h>
#include <sys/stat.h>

#include "guest.h"
#include "witness.h"

#define RUNTIME_TOLERANCE	0.005
#define CPU_TOLERANCE		0.04
/* Long beside the time that emulation takes to wake a CPU, which only the kernel charges. */
#define SLICE_NS		(50 * MS)
#define LEAST_NS		(2 * SECOND)

static void *work(void *name)
{
	prctl(PR_SET_NAME, name);
	spin(SLICE_NS);
	return NULL;
}

static void *stay_busy(void *name)
{
	for (;;)
		work(name);
	return NULL;
}

static void *sleep_often(void *name)
{
	for (;; nap(SLICE_NS))
		work(name);
	return NULL;
}

static void *churn(void *name)
{
	for (;;)
		in_thread(work, name);
	return NULL;
}

static struct witness {
	const char *name;
	void *(*body)(void *name);
	pid_t pid;
	int id;
	int64_t start_ns;
	char cgroup[64];
} witnesses[NR_WITNESSES] = {
	{ "busy", stay_busy }, { "sleeping", sleep_often }, { "churning", churn },
};

#define for_each_witness(witness) \
	for (struct witness *witness = witnesses; witness < witnesses + NR_WITNESSES; witness++)

static struct machine_time { long working, interrupted; } at_start;
static double worst_runtime, worst_cpu;
static int owner;

static long read_field(const char *folder, const char *file, const char *format)
{
	char path[PATH_MAX], line[256];
	long value = -1;
	FILE *stream;

	sprintf(path, "%s/%s", folder, file);
	stream = fopen(path, "r");
	require(stream);
	while (fgets(line, sizeof(line), stream) && sscanf(line, format, &value) != 1)
		;
	fclose(stream);
	require(value >= 0);
	return value;
}

static int64_t usage_ns(const struct witness *witness)
{
	return read_field(witness->cgroup, "cpu.stat", "usage_usec %ld") * 1000;
}

static long count_threads(const struct witness *witness)
{
	char folder[32];

	sprintf(folder, "/proc/%d", witness->pid);
	return read_field(folder, "status", "Threads: %ld");
}

/* In ticks. Only a kernel that deducts interrupts from run time sees any in hard ones. */
static struct machine_time machine_time(void)
{
	long user, nice, system, hard, soft;
	FILE *stream = fopen("/proc/stat", "r");

	require(stream && fscanf(stream, "cpu %ld %ld %ld %*d %*d %ld %ld", &user, &nice, &system,
				 &hard, &soft) == 5);
	fclose(stream);
	return (struct machine_time){ user + nice + system, hard ? hard + soft : 0 };
}

/* Its threads are still on their way off the CPUs when a process is reported stopped. */
static int64_t settled_ns(const struct witness *witness)
{
	int64_t before_ns, now_ns = usage_ns(witness);

	do {
		before_ns = now_ns;
		nap(100 * MS);
		now_ns = usage_ns(witness);
	} while (now_ns != before_ns);
	return now_ns;
}

static void wait_until_stopped(const struct witness *witness)
{
	int status;

	require(waitpid(witness->pid, &status, WUNTRACED) == witness->pid && WIFSTOPPED(status));
}

static void testify(const struct witness *witness)
{
	char path[PATH_MAX];

	sprintf(path, "%s/cgroup.procs", witness->cgroup);
	require(write_file(path, "0") > 0);
	/* A batch thread does not take a CPU on waking, so it is not charged for the wait. */
	require(!sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}));
	start_thread(witness->body, "gc-0");
	raise(SIGSTOP);
	witness->body("app-1");
}

void witnesses_start(void)
{
	tally_declare("witness agrees");
	for_each_witness(witness) {
		sprintf(witness->cgroup, "/sys/fs/cgroup/%s-%d", witness->name, getpid());
		require(!mkdir(witness->cgroup, 0755));
		witness->pid = fork_child();
		if (!witness->pid)
			testify(witness);
		wait_until_stopped(witness);
	}
}

void witnesses_watch(int *ids)
{
	owner = open_device();
	for_each_witness(witness) {
		witness->start_ns = settled_ns(witness);
		witness->id = link_watch(witness->pid, owner);
		require(witness->id > 0);
		*ids++ = witness->id;
	}
	at_start = machine_time();
	for_each_witness(witness)
		kill(witness->pid, SIGCONT);
}

static double worse(double a, double b)
{
	return fabs(a) > fabs(b) ? a : b;
}

/* Cycles include interrupts. A witness is allowed twice the machine's mean share of those. */
static void check(const struct witness *witness, double interrupt_share)
{
	double runtime, cpu, truth_ns;
	struct totals seen;
	long threads;
	int attempts = 20;

	/* A thread that was leaving as the others stopped may be waiting for a CPU to finish on. */
	do {
		truth_ns = settled_ns(witness) - witness->start_ns;
		threads = count_threads(witness);
		require(link_totals(witness->id, &seen) > 0);
	} while (--attempts &&
		 (seen.threads != threads || usage_ns(witness) - witness->start_ns != truth_ns));
	runtime = seen.runtime_ns / truth_ns - 1;
	cpu = seen.cpu_ns / truth_ns - 1;
	printf("  %-8s %9.1f ms: runtime_ns %+.3f%%, cpu_ns %+.2f%%, %ld of %ld threads, %ld lost\n",
	       witness->name, truth_ns / MS, 100 * runtime, 100 * cpu, seen.threads, threads,
	       seen.lost_events);
	worst_runtime = worse(worst_runtime, runtime);
	worst_cpu = worse(worst_cpu, cpu);
	if (fabs(runtime) <= RUNTIME_TOLERANCE && cpu >= -CPU_TOLERANCE &&
	    cpu <= CPU_TOLERANCE + 2 * interrupt_share && seen.threads == threads)
		tally("witness agrees", 0);
	else
		complain("the %s witness disagrees with the kernel", witness->name);
}

void witnesses_check(void)
{
	struct machine_time now;
	double interrupt_share;

	for_each_witness(witness)
		require(eventually(usage_ns(witness) - witness->start_ns >= LEAST_NS));
	for_each_witness(witness)
		kill(witness->pid, SIGSTOP);
	now = machine_time();
	interrupt_share = (double)(now.interrupted - at_start.interrupted) /
			  (now.working - at_start.working);
	if (interrupt_share)
		printf("  this kernel leaves out interrupts, which added %.1f%%\n",
		       100 * interrupt_share);
	for_each_witness(witness) {
		wait_until_stopped(witness);
		check(witness, interrupt_share);
	}
	close(owner);
}

void witnesses_finish(void)
{
	for_each_witness(witness) {
		finish(witness->pid);
		rmdir(witness->cgroup);
	}
	printf("worst disagreement: runtime_ns %+.3f%% (limit %.1f%%), cpu_ns %+.2f%% (limit %.0f%%)\n",
	       100 * worst_runtime, 100 * RUNTIME_TOLERANCE, 100 * worst_cpu, 100 * CPU_TOLERANCE);
}
