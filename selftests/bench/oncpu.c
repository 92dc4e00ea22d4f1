// SPDX-License-Identifier: GPL-2.0
/*
 * usage: oncpu watched|bystander COMMAND...
 *
 * Runs COMMAND while oncpu.bpf.c watches either it or another process.
 */
#include <err.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "oncpu.skel.h"

/* The child runs the command once a byte is written to *go. */
static pid_t fork_held(char **command, int *go)
{
	int gate[2];
	pid_t child;
	char byte;

	if (pipe(gate))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		close(gate[1]);
		if (read(gate[0], &byte, 1) != 1)
			_exit(1);
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	*go = gate[1];
	return child;
}

int main(int argc, char **argv)
{
	struct oncpu_bpf *bpf;
	int go, status;
	pid_t child;

	if (argc < 3)
		errx(2, "usage: oncpu watched|bystander COMMAND...");
	child = fork_held(argv + 2, &go);
	bpf = oncpu_bpf__open();
	if (!bpf)
		err(1, "cannot open the eBPF program");
	bpf->rodata->target = strcmp(argv[1], "watched") ? getpid() : child;
	if (oncpu_bpf__load(bpf) || oncpu_bpf__attach(bpf) || write(go, "", 1) != 1)
		err(1, "cannot attach the eBPF program");
	return waitpid(child, &status, 0) < 0 || status;
}
