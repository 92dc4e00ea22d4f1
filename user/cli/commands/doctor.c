// SPDX-License-Identifier: GPL-2.0
/* The doctor subcommand: its report, and the checks of a loaded module's interfaces. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <linux/mutastat_device.h>
#include <mutastat_version.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cell.h"
#include "base/names.h"
#include "base/paint.h"
#include "commands/commands.h"
#include "commands/doctor.h"
#include "format/output.h"
#include "module/kernel.h"

#define DEBUGFS "/sys/kernel/debug"
#define CLOCKSOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"
/* The kernel fixes this number. */
#define INITIAL_USER_NS_INODE 0xEFFFFFFDU
#define OPEN_TO_ALL 0666

static const char *const health_names[] = { "ok", "limit", "problem", NULL };

static void put_formatted(json_object *object, const char *key, const char *format, va_list args)
{
	char *text __scoped = NULL;

	if (vasprintf(&text, format, args) < 0)
		must(NULL);
	put(object, key, new_text(text));
}

json_object *diagnose(json_object *report, const char *check, enum health health,
		      const char *format, ...)
{
	json_object *finding = append_object(get(report, "checks"));
	va_list args;

	put(finding, "name", new_text(check));
	put(finding, "status", new_text(health_names[health]));
	va_start(args, format);
	put_formatted(finding, "finding", format, args);
	va_end(args);
	put(finding, "cure", NULL);
	put_int(report, "problems", get_int(report, "problems") + (health == HEALTH_PROBLEM));
	return finding;
}

void cure(json_object *finding, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_formatted(finding, "cure", format, args);
	va_end(args);
}

char *first_line(const char *path)
{
	char *line __scoped = NULL;
	FILE *file = fopen(path, "re");
	size_t size = 0;
	ssize_t len;

	if (!file)
		return NULL;
	len = getline(&line, &size, file);
	fclose(file);
	return len < 0 ? NULL : must(strndup(line, strcspn(line, "\n")));
}

static bool in_initial_user_ns(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) || status.st_ino == INITIAL_USER_NS_INODE;
}

bool is_capable(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return in_initial_user_ns() && !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static void check_protocol(json_object *report, const char *interface, int theirs, int ours)
{
	if (theirs == ours)
		diagnose(report, "protocol", HEALTH_OK, "%s version %d", interface, theirs);
	else
		cure(diagnose(report, "protocol", HEALTH_PROBLEM,
			      "the module speaks %s version %d, and this tool version %d",
			      interface, theirs, ours),
		     "install the module and the tool from one release, and reload the module");
}

static void check_netlink(json_object *report, int version)
{
	if (version > 0)
		check_protocol(report, "netlink", version, MUTASTAT_FAMILY_VERSION);
	else
		cure(diagnose(report, "protocol", HEALTH_PROBLEM,
			      "the module's netlink family cannot be reached: %s", kernel_error()),
		     "allow AF_NETLINK here: see the service's or the container's restrictions");
}

static const char *why_monotonic(void)
{
	char *sources __scoped = first_line(CLOCKSOURCES);

	if (sources && strstr(sources, "arch_sys_counter"))
		return "the kernel works round an erratum of this counter";
	if (sources && !strstr(sources, "tsc"))
		return "the kernel does not trust the TSC";
	return "the module found the TSC unstable";
}

static void check_clock(json_object *report, const struct mutastat_device_info *info)
{
	put(report, "clock", new_text(name_of(clock_names, info->clock) ?: "unknown"));
	if (info->clock == MUTASTAT_CLOCK_COUNTER)
		diagnose(report, "clock", HEALTH_OK, "the hardware counter, at %.0f MHz",
			 (double)info->cycles_per_second / 1e6);
	else
		cure(diagnose(report, "clock", HEALTH_LIMIT,
			      "monotonic, since %s; the library's clock is a system call",
			      why_monotonic()),
		     "'sudo dmesg | grep -Ei \"tsc|arch_timer\"' says why; once that is mended, reload the module");
}

/* Returns a descriptor, or -1. */
static int check_device_node(json_object *report)
{
	int fd = open(MUTASTAT_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK), err = errno;
	struct stat status;
	unsigned int mode;

	if (stat(MUTASTAT_DEVICE, &status)) {
		cure(diagnose(report, "device", HEALTH_PROBLEM, MUTASTAT_DEVICE " is missing"),
		     "pass it into the container (--device " MUTASTAT_DEVICE "), or reload the module");
		return fd;
	}
	mode = status.st_mode & ALLPERMS;
	if ((mode & OPEN_TO_ALL) != OPEN_TO_ALL)
		cure(diagnose(report, "device", fd < 0 ? HEALTH_PROBLEM : HEALTH_LIMIT,
			      MUTASTAT_DEVICE " has mode %04o, which shuts out %s", mode,
			      fd < 0 ? "this user" : "other users"),
		     "run 'sudo chmod 0666 " MUTASTAT_DEVICE "', and look for a udev rule that sets it");
	else if (fd < 0)
		cure(diagnose(report, "device", HEALTH_PROBLEM,
			      MUTASTAT_DEVICE " cannot be opened: %s", strerror(err)),
		     "allow it in the device policy; restart a container that is older than the module");
	else
		diagnose(report, "device", HEALTH_OK, MUTASTAT_DEVICE " has mode %04o", mode);
	return fd;
}

static void check_device(json_object *report)
{
	struct mutastat_device_info info;
	int fd = check_device_node(report);

	if (fd < 0)
		return;
	if (ioctl(fd, MUTASTAT_IOC_INFO, &info)) {
		cure(diagnose(report, "protocol", HEALTH_PROBLEM,
			      MUTASTAT_DEVICE " is not this module's device: %s", strerror(errno)),
		     "remove it and reload the module, or restart the container");
	} else {
		check_protocol(report, "device", info.version, MUTASTAT_DEVICE_VERSION);
		check_clock(report, &info);
	}
	close(fd);
}

/* The tool needs none of it, so nothing here is a problem. */
static void check_debugfs(json_object *report)
{
	struct statfs mount;

	if (statfs(DEBUGFS, &mount) || mount.f_type != DEBUGFS_MAGIC)
		cure(diagnose(report, "debugfs", HEALTH_LIMIT,
			      "not mounted; the tool works without it"),
		     "run 'sudo mount -t debugfs none " DEBUGFS "'");
	else if (!access(DEBUGFS "/mutastat", R_OK))
		diagnose(report, "debugfs", HEALTH_OK, DEBUGFS "/mutastat");
	else if (errno == EACCES)
		diagnose(report, "debugfs", HEALTH_OK, "mounted, and closed to this user");
	else
		cure(diagnose(report, "debugfs", HEALTH_LIMIT,
			      "it has no mutastat folder; the tool works without it"),
		     "boot without debugfs=off");
}

static void check_caller(json_object *report)
{
	bool probes = is_capable(CAP_SYS_ADMIN), any = probes || is_capable(CAP_PERFMON);

	put(report, "may_measure_any", json_object_new_boolean(any));
	put(report, "may_place_probes", json_object_new_boolean(probes));
	if (probes)
		diagnose(report, "access", HEALTH_OK, "you may measure any process, and place probes");
	else
		cure(diagnose(report, "access", HEALTH_LIMIT,
			      "you may measure %s, but not place probes, which show pauses and stalls",
			      any ? "any process" : "your own processes"),
		     "run as root%s: probes take CAP_SYS_ADMIN%s",
		     in_initial_user_ns() ? "" : " outside this user namespace",
		     any ? "" : ", and others' processes CAP_PERFMON");
}

static void render_finding(FILE *out, json_object *finding)
{
	char *text __scoped = printable_text(get_text(finding, "finding"));
	char *advice __scoped = printable_text(get_text(finding, "cure"));
	static const enum paint colours[] = { PAINT_NONE, PAINT_YELLOW, PAINT_RED };
	const char *status = get_text(finding, "status");

	paint(out, colours[name_index(health_names, status)], "%-7s", status);
	fprintf(out, " %-8s  %s\n", get_text(finding, "name"), text);
	if (*advice)
		fprintf(out, "%-7s %-8s  %s\n", "", "  cure", advice);
}

static void render_diagnosis(FILE *out, json_object *report)
{
	json_object *checks = get(report, "checks"), *probes = get(report, "probes"), *item;
	int problems = get_int(report, "problems");

	for (size_t i = 0; (item = item_at(checks, i)); i++)
		render_finding(out, item);
	for (size_t i = 0; (item = item_at(probes, i)); i++) {
		char *name __scoped = printable_text(get_text(item, "name"));
		char *place __scoped = printable_text(get_text(item, "place"));

		fprintf(out, "%18s%-30s %s\n", "", name, *place ? place : "(does not resolve)");
	}
	if (problems)
		fprintf(out, "%d problem%s.\n", problems, plural(problems));
	else
		fputs("Nothing is wrong.\n", out);
}

int command_doctor(const struct invocation *call)
{
	json_object *report = new_document();
	int family_version = kernel_family_version();
	/* A container may lack either way to tell. */
	bool loaded = family_version > 0 || !access("/sys/module/mutastat", F_OK), healthy;

	put(report, "version", new_text(MUTASTAT_VERSION));
	put(report, "loaded", json_object_new_boolean(loaded));
	put(report, "clock", NULL);
	put_array(report, "checks");
	check_module(report, loaded);
	if (loaded) {
		check_netlink(report, family_version);
		check_device(report);
		check_debugfs(report);
	}
	check_caller(report);
	if (call->options.pid)
		check_process(report, &call->options);
	healthy = !get_int(report, "problems");
	return output(&call->options, stdout, render_diagnosis, report) ?: !healthy;
}
