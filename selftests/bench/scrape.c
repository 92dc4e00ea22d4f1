// SPDX-License-Identifier: GPL-2.0
/*
 * usage: scrape PROCESSES ROW...
 *
 * Starts a fleet of processes that use the library, each with its own watch,
 * and prints the median CPU time of each way to read them all.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proc.h"
#include "timing.h"

/* About as many as a small JVM has. */
#define THREADS		20
#define COLLECTORS	4
#define INTERVALS	12
#define SMALL_STACK	65536
#define ROUNDS		3
#define PORT		9747
/* For serve to find them all, and for their own watches to fill a 10 s window. */
#define WARM_UP_S	11
#define IDLE_S		2
#define SERVE_ROW	"mutastat-serve"
#define REQUEST		"GET /metrics HTTP/1.0\r\n\r\n"
#define EACH_PROCESS	"\nmutastat_pause_seconds_count{"

static pid_t *members, server;
static int nr_members;
static char page[16 << 20];
static size_t page_len;

static void *idle(void *is_collector)
{
	if (is_collector)
		mutastat_set_role(MUTASTAT_GC);
	pause();
	return NULL;
}

static void make_intervals(void)
{
	int spans[] = { mutastat_span("pause", MUTASTAT_PAUSE), mutastat_span("stall", MUTASTAT_STALL) };

	for (int i = 0; i < INTERVALS; i++) {
		mutastat_begin(spans[i % 2]);
		usleep(20 * (i + 1));
		mutastat_end(spans[i % 2]);
		mutastat_collected(i, MUTASTAT_YOUNG);
	}
}

/* It collects once at the start, and again at each SIGUSR1. */
static void be_member(int ready)
{
	pthread_attr_t small;
	pthread_t thread;
	sigset_t wake;

	sigemptyset(&wake);
	sigaddset(&wake, SIGUSR1);
	sigprocmask(SIG_BLOCK, &wake, NULL);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SMALL_STACK);
	for (int i = 1; i < THREADS; i++)
		if (pthread_create(&thread, &small, idle, i <= COLLECTORS ? page : NULL))
			errx(1, "cannot start a thread");
	make_intervals();
	close(ready);
	while (sigwaitinfo(&wake, NULL) > 0)
		make_intervals();
	_exit(0);
}

static void start_members(void)
{
	for (int i = 0; i < nr_members; i++) {
		int ends[2];

		if (pipe(ends))
			err(1, "pipe");
		members[i] = fork();
		if (members[i] < 0)
			err(1, "fork");
		if (!members[i])
			be_member(ends[1]);
		close(ends[1]);
		if (read(ends[0], page, 1))
			err(1, "read");
		close(ends[0]);
	}
}

static pid_t start_tool(char *subcommand, int out)
{
	char *const argv[] = { "mutastat", subcommand, NULL };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	if (posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ))
		errx(1, "cannot start mutastat");
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

static void read_page(int fd)
{
	ssize_t len;

	for (page_len = 0; (len = read(fd, page + page_len, sizeof(page) - page_len - 1)) > 0;)
		page_len += len;
	page[page_len] = '\0';
	close(fd);
}

static void ask_server(void)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(PORT),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    write(fd, REQUEST, strlen(REQUEST)) < 0)
		err(1, "cannot ask mutastat serve");
	read_page(fd);
}

static void run_metrics(void)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		err(1, "pipe");
	pid = start_tool("metrics", ends[1]);
	close(ends[1]);
	read_page(ends[0]);
	waitpid(pid, NULL, 0);
}

static void read_proc(void)
{
	for (int i = 0; i < nr_members; i++)
		read_tasks(members[i]);
}

static void do_nothing(void)
{
}

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Not wall time, which leaps when an emulated guest waits for a file. */
static double cpu_ns(void)
{
	struct rusage children;
	clockid_t of_server;

	getrusage(RUSAGE_CHILDREN, &children);
	timeradd(&children.ru_utime, &children.ru_stime, &children.ru_utime);
	return children.ru_utime.tv_sec * 1e9 + children.ru_utime.tv_usec * 1e3 +
	       clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
	       (server && !clock_getcpuclockid(server, &of_server) ? clock_ns(of_server) : 0);
}

/* The first round fills caches, and is not counted. */
static double median_ns(void (*operation)(void))
{
	double times_ns[ROUNDS];

	operation();
	for (int i = 0; i < ROUNDS; i++) {
		times_ns[i] = -cpu_ns();
		operation();
		times_ns[i] += cpu_ns();
	}
	qsort(times_ns, ROUNDS, sizeof(*times_ns), ascending);
	return times_ns[ROUNDS / 2];
}

static void check_page(const char *row)
{
	int found = 0;

	for (const char *at = page; (at = strstr(at, EACH_PROCESS)); at++)
		found++;
	if (found != nr_members)
		errx(1, "%s gave %d processes, not %d", row, found, nr_members);
	fprintf(stderr, "note: %s gives %zu kB\n", row, page_len / 1000);
}

static void measure(const char *row)
{
	void (*operation)(void) = do_nothing;

	if (!strcmp(row, SERVE_ROW))
		operation = ask_server;
	else if (!strcmp(row, "mutastat-metrics"))
		operation = run_metrics;
	else if (!strcmp(row, "proc"))
		operation = read_proc;
	printf("%s %.0f\n", row, median_ns(operation));
	if (operation == ask_server || operation == run_metrics)
		check_page(row);
}

static void note_idle_cost(void)
{
	clockid_t clock;
	double before_ns;

	clock_getcpuclockid(server, &clock);
	before_ns = clock_ns(clock);
	sleep(IDLE_S);
	fprintf(stderr, "note: between scrapes, serve's search for runtimes takes %.0f a second\n",
		(clock_ns(clock) - before_ns) / IDLE_S);
}

static void stop(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

int main(int argc, char **argv)
{
	nr_members = argc > 1 ? atoi(argv[1]) : 0;
	members = calloc(nr_members, sizeof(*members));
	start_members();
	server = start_tool("serve", STDERR_FILENO);
	sleep(WARM_UP_S);
	for (int i = 0; i < nr_members; i++)
		kill(members[i], SIGUSR1);
	note_idle_cost();
	for (int i = 2; i < argc; i++)
		if (!strcmp(argv[i], SERVE_ROW))
			measure(argv[i]);
	/* The other ways are used in its place, so they do not pay for its watches. */
	stop(server);
	server = 0;
	sleep(1);
	measure("nothing");
	for (int i = 2; i < argc; i++)
		if (strcmp(argv[i], SERVE_ROW))
			measure(argv[i]);
	for (int i = 0; i < nr_members; i++)
		stop(members[i]);
	return 0;
}
