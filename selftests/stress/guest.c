// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <glob.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "guest.h"

#define NOBODY 65534

__thread unsigned short dice[3];
struct victim victim;

/* selftests/vm/run names its job on the kernel's command line. */
static bool is_guest(void)
{
	char line[4096] = "";
	int fd = open("/proc/cmdline", O_RDONLY);

	require(read(fd, line, sizeof(line) - 1) > 0 && !close(fd));
	return strstr(line, " JOB=");
}

static void copy_victim(void)
{
	char folder[PATH_MAX - 16] = "", original[PATH_MAX];
	int from, to, ends[2];
	pid_t child;

	require(readlink("/proc/self/exe", folder, sizeof(folder) - 1) > 0);
	*strrchr(folder, '/') = 0;
	sprintf(original, "%s/victim", folder);
	sprintf(victim.profile, "%s/victim.ini", folder);
	strcpy(victim.path, "/dev/shm/victim-XXXXXX");
	from = open(original, O_RDONLY);
	to = mkstemp(victim.path);
	require(sendfile(to, from, NULL, INT_MAX) > 0 && !fchmod(to, 0755));
	require(!close(from) && !close(to) && !pipe2(ends, O_CLOEXEC));
	victim.fd = open(victim.path, O_RDONLY | O_CLOEXEC);
	child = spawn_program((const char *[]){ victim.path, "sites", NULL }, ends[1]);
	require(succeeds(child) && read(ends[0], &victim.sites, sizeof(victim.sites)) > 0);
	require(!close(ends[0]) && !close(ends[1]));
}

long guest_start(int argc, char **argv, const char *usage)
{
	char *rest = "";
	long amount = argc == 2 || argc == 3 ? strtol(argv[1], &rest, 10) : 0;
	unsigned long seed = argc == 3 && !*rest ? strtoul(argv[2], &rest, 0) : wall_ns() % UINT_MAX + 0UL;

	if (amount <= 0 || amount > INT_MAX || *rest)
		errx(2, "usage: %s [SEED]", usage);
	if (!is_guest())
		errx(2, "this is only for a throw-away guest; start it through selftests/vm/run");
	/* A fuzzed descriptor must not name a file that we were merely handed. */
	require(!close_range(3, ~0U, 0) && freopen("/dev/null", "r", stdin));
	setlinebuf(stdout);
	printf("seed %lu\n", seed);
	seed_dice(seed);
	tally_start();
	link_fd = link_socket();
	if (access(MUTASTAT_DEVICE, F_OK))
		load_module();
	link_resolve();
	copy_victim();
	return amount;
}

int guest_finish(void)
{
	check_no_watch_is_left();
	unlink(victim.path);
	return tally_report();
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED);
	return memory;
}

pid_t fork_child(void)
{
	uint64_t seed = roll();
	pid_t child = fork();

	require(child >= 0);
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		seed_dice(seed);
		close(link_fd);
		link_fd = link_socket();
	}
	return child;
}

pid_t spawn(void (*body)(void))
{
	pid_t child = fork_child();

	if (!child) {
		close_range(3, ~0U, 0);
		body();
		_exit(0);
	}
	return child;
}

void become_nobody(void)
{
	require(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	/* The change of user cleared both. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_DUMPABLE, 1);
}

pid_t spawn_program(const char *const *argv, int output)
{
	pid_t child = fork_child();

	if (!child) {
		setpgid(0, 0);
		dup2(output < 0 ? open("/dev/null", O_WRONLY) : output, STDOUT_FILENO);
		close_range(3, ~0U, 0);
		if (argv[0] == victim.path && !getuid())
			become_nobody();
		execvp(argv[0], (char **)argv);
		err(1, "%s", argv[0]);
	}
	setpgid(child, child);
	return child;
}

pid_t spawn_victim(const char *mode, int *output)
{
	int ends[2];
	pid_t child;
	char byte;

	require(!pipe2(ends, O_CLOEXEC));
	child = spawn_program((const char *[]){ victim.path, mode, NULL }, ends[1]);
	require(!close(ends[1]) && read(ends[0], &byte, 1) == 1);
	if (output)
		*output = ends[0];
	else
		close(ends[0]);
	return child;
}

int finish(pid_t child)
{
	int status;

	require(child > 0 && !kill(child, SIGKILL) && waitpid(child, &status, 0) == child);
	return status;
}

struct thread_start {
	void (*body)(void);
	uint64_t seed;
};

static void *enter_thread(void *argument)
{
	struct thread_start start = *(struct thread_start *)argument;

	free(argument);
	seed_dice(start.seed);
	start.body();
	return NULL;
}

void start_thread_with_dice(pthread_t *thread, void (*body)(void))
{
	struct thread_start *start = malloc(sizeof(*start));

	require(start);
	*start = (struct thread_start){ body, roll() };
	require(!pthread_create(thread, NULL, enter_thread, start));
}

int open_device(void)
{
	return or_errno(open(MUTASTAT_DEVICE, O_RDWR | O_CLOEXEC));
}

int write_file(const char *path, const char *text)
{
	int fd = or_errno(open(path, O_WRONLY));
	int result = fd < 0 ? fd : or_errno(write(fd, text, strlen(text)));

	close(fd);
	return result;
}

int read_all(int fd)
{
	char text[8192];
	size_t piece = pick(200, 4096, 8192);
	int size;

	do {
		size = or_errno(read(fd, text, piece));
	} while (size > 0);
	return size;
}

void visit_views(const char *folders, void (*visit)(const char *path))
{
	char pattern[PATH_MAX];
	glob_t found = {};

	sprintf(pattern, DEBUGFS "/%s/*", folders);
	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		visit(found.gl_pathv[i]);
	globfree(&found);
}

int read_view(const char *path)
{
	int fd = or_errno(open(path, O_RDONLY));
	int result = fd < 0 ? fd : read_all(fd);

	close(fd);
	return result;
}

void load_module(void)
{
	char path[PATH_MAX];
	struct utsname names;
	int fd;

	uname(&names);
	sprintf(path, "/lib/modules/%s/updates/mutastat.ko", names.release);
	fd = open(path, O_RDONLY);
	if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
		err(1, "cannot load %s", path);
	close(fd);
	link_resolve();
}

int unload_module(void)
{
	return or_errno(syscall(SYS_delete_module, "mutastat", O_NONBLOCK));
}

static size_t count_folders(void)
{
	glob_t found = {};
	size_t count = glob(DEBUGFS "/*-*", GLOB_NOSORT, NULL, &found) ? 0 : found.gl_pathc;

	globfree(&found);
	return count;
}

/* The kernel may put off closing a dead process's files. */
void check_no_watch_is_left(void)
{
	if (!eventually(!link_dump(MUTASTAT_CMD_WATCH_GET, 0) && !count_folders()))
		complain("left over: %d watches, %zu debugfs folders",
			 link_dump(MUTASTAT_CMD_WATCH_GET, 0), count_folders());
}
