/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests to the module. The socket is read without libnl, which would not leave a dump
 * unfinished or take half a message. Calls return -errno on failure.
 */
#ifndef STRESS_LINK_H
#define STRESS_LINK_H

#include <linux/mutastat_device.h>
#include <netlink/genl/genl.h>
#include <stdbool.h>

#define LINK_BYTES	(60 * 1024)
/* For link_watch(), in place of an owner. */
#define PINNED		-1

/* A new one at each load, so that a late request cannot reach a new watch by an old id. */
extern int link_family;
/* The thread's socket, and the last of the replies to its last request. */
extern __thread int link_fd;
extern __thread struct nlmsghdr *link_reply;

struct totals {
	int64_t cpu_ns, runtime_ns, elapsed_ns, final_pause_ns, lost_events, probe_hits, threads;
	bool exited;
};

int link_socket(void);
void link_resolve(void);
/* Names the watch @id, unless that is 0. */
struct nl_msg *link_request(int command, int flags, uint32_t id);
/* These two free @request. */
int link_send(int fd, struct nl_msg *request);
int link_transact(struct nl_msg *request);
/* Reads until nothing is left, and returns the number of replies. */
int link_drain(int fd);
int link_do(int command, uint32_t id);
int link_dump(int command, uint32_t id);
/* An attribute of link_reply, or 0 if it is not there. */
int64_t link_number(int type);

/* Returns the id of a new watch with random rules. */
int link_watch(pid_t pid, int owner);
int link_change_rules(uint32_t id);
int link_subscribe(uint32_t id, int fd);
/* Makes a pause of each call of the function at @offset. */
int link_probe(uint32_t id, int fd, uint64_t offset);
/* Returns the id of one watch of @pid, or 0. */
int link_find(pid_t pid);
int link_totals(uint32_t id, struct totals *totals);
/* Of a link_reply that is a watch. */
struct totals link_parse_totals(void);

#endif
