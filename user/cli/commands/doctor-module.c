// SPDX-License-Identifier: GPL-2.0
/* Whether the module is loaded, and all that would keep modprobe from loading it. */
#include <fnmatch.h>
#include <glob.h>
#include <mutastat_version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/doctor.h"

#define MODULES "/lib/modules/"
/* A user's PATH seldom has sbin. */
#define MODINFO "PATH=/usr/sbin:/sbin:/usr/bin:/bin modinfo mutastat 2>/dev/null"
#define COMMAND_NOT_FOUND 127
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define RELOAD "'sudo rmmod mutastat && sudo modprobe mutastat'"
#define INSTALL "'sudo make install' in mutastat's source"
#define REBUILD "'sudo dkms autoinstall' for the package, or " INSTALL
#define ENROL "'sudo mokutil --import CERT.der' and a reboot"

/* What modinfo says of the file that modprobe would load, by field. NULL if there is no modinfo. */
static json_object *describe_installed(void)
{
	char *line __scoped = NULL;
	FILE *pipe = must(popen(MODINFO, "re"));
	struct json_object *fields = must(json_object_new_object());
	size_t size = 0;

	while (getline(&line, &size, pipe) > 0) {
		char *rest = line, *key = strsep(&rest, ":");

		if (rest) {
			rest += strspn(rest, " ");
			put(fields, key, new_text(strsep(&rest, "\n")));
		}
	}
	/* The index may name a file that is gone. */
	if (access(get_text(fields, "filename"), F_OK))
		put(fields, "filename", NULL);
	if (pclose(pipe) != W_EXITCODE(COMMAND_NOT_FOUND, 0))
		return fields;
	json_object_put(fields);
	return NULL;
}

static bool line_matches(const char *path, const char *pattern)
{
	char *line __scoped = first_line(path);

	return line && !fnmatch(pattern, line, 0);
}

/* Returns the release of a kernel among @releases, a glob, that has our file; or NULL. */
static char *find_file(const char *releases)
{
	char *pattern __scoped =
		format_text(MODULES "%s/{updates,updates/dkms,extra}/mutastat.ko*", releases);
	char *release = NULL;
	glob_t found;

	if (!glob(pattern, GLOB_BRACE, NULL, &found)) {
		const char *path = found.gl_pathv[found.gl_pathc - 1] + strlen(MODULES);

		release = must(strndup(path, strcspn(path, "/")));
	}
	globfree(&found);
	return release;
}

static void explain_absence(json_object *report, const char *release, enum health health)
{
	char *folder __scoped = format_text(MODULES "%s", release);
	char *headers __scoped = format_text("%s/build/Makefile", folder);
	char *ours __scoped = find_file(release);
	char *other __scoped = find_file("*");
	json_object *finding;

	if (ours) {
		cure(diagnose(report, "install", health,
			      "the module is in %s, but modprobe's index lacks it", folder),
		     "run 'sudo depmod'");
		return;
	}
	finding = diagnose(report, "install", health, "not installed for this kernel, %s%s%s",
			   release, other ? ", but for " : "", other ?: "");
	if (access(folder, F_OK))
		cure(finding, "%s is missing: in a container, ask on the host; after an upgrade, reboot",
		     folder);
	else if (access(headers, F_OK))
		cure(finding, "install this kernel's headers (linux-headers-%s), then run " REBUILD,
		     release);
	else
		cure(finding, "run " REBUILD);
}

/* Once the module is loaded, its file matters only to the next boot. */
static void check_installed(json_object *report, json_object *file, bool loaded)
{
	char *built_for __scoped = must(strdup(get_text(file, "vermagic")));
	enum health health = loaded ? HEALTH_LIMIT : HEALTH_PROBLEM;
	const char *path = get_text(file, "filename");
	struct utsname system;

	uname(&system);
	*strchrnul(built_for, ' ') = '\0';
	if (!file)
		cure(diagnose(report, "install", HEALTH_LIMIT, "unknown, since there is no modinfo"),
		     "install kmod; in a container, ask on the host");
	else if (!*path)
		explain_absence(report, system.release, health);
	else if (strcmp(built_for, system.release))
		cure(diagnose(report, "install", health, "%s was built for %s, and this kernel is %s",
			      path, *built_for ? built_for : "no kernel", system.release),
		     "run " REBUILD);
	else if (strcmp(get_text(file, "version"), MUTASTAT_VERSION))
		cure(diagnose(report, "install", health,
			      "%s is version '%s', and this tool is " MUTASTAT_VERSION, path,
			      get_text(file, "version")),
		     "run " INSTALL ", which installs both");
	else
		diagnose(report, "install", HEALTH_OK, "%s", path);
}

static void check_loaded(json_object *report, json_object *file)
{
	char *version __scoped = first_line("/sys/module/mutastat/version");

	put(report, "module_version", version ? new_text(version) : NULL);
	if (version && !strcmp(version, MUTASTAT_VERSION))
		diagnose(report, "module", HEALTH_OK, "loaded, version %s, as is this tool", version);
	else if (!version && access("/sys/module/mutastat", F_OK))
		cure(diagnose(report, "module", HEALTH_LIMIT, "loaded, but its version is hidden"),
		     "mount /sys here");
	else
		cure(diagnose(report, "module", HEALTH_PROBLEM,
			      "version %s is loaded, and this tool is " MUTASTAT_VERSION,
			      version ?: "unknown"),
		     "run %s" RELOAD ", which ends every watch",
		     strcmp(get_text(file, "version"), MUTASTAT_VERSION) ? INSTALL ", then " : "");
}

static void check_unloaded(json_object *report)
{
	json_object *finding = diagnose(report, "module", HEALTH_PROBLEM, "not loaded");

	put(report, "module_version", NULL);
	if (line_matches("/proc/sys/kernel/modules_disabled", "1"))
		cure(finding, "kernel.modules_disabled is set: name mutastat in /etc/modules, and reboot");
	else if (line_matches("/proc/cmdline", "*module_blacklist=*mutastat*"))
		cure(finding, "take it out of module_blacklist on the kernel's command line, and reboot");
	else
		cure(finding, "%srun 'sudo modprobe mutastat'",
		     get_int(report, "problems") > 1 ? "cure the above, then " : "");
}

/* Four bytes of attributes come before the value. */
static bool has_secure_boot(void)
{
	FILE *file = fopen(SECURE_BOOT, "re");
	char bytes[5];
	bool enabled;

	if (!file)
		return false;
	enabled = fread(bytes, sizeof(bytes), 1, file) && bytes[4];
	fclose(file);
	return enabled;
}

/* Returns what makes the kernel insist on a signature, or NULL. */
static const char *check_lockdown(json_object *report)
{
	char *modes __scoped = first_line("/sys/kernel/security/lockdown");
	char *mode = modes ? strchr(modes, '[') : NULL;
	bool secure_boot = has_secure_boot(), locked = mode && !strstr(mode, "[none]");

	if (mode) {
		*strchrnul(++mode, ']') = '\0';
		diagnose(report, "lockdown", HEALTH_OK, "%s%s", mode,
			 secure_boot ? ", under Secure Boot" : "");
	} else {
		diagnose(report, "lockdown", HEALTH_OK,
			 "not in this kernel, or securityfs is not mounted here");
	}
	if (locked)
		return secure_boot ? "Secure Boot's lockdown" : "lockdown";
	if (line_matches("/sys/module/module/parameters/sig_enforce", "Y"))
		return "module.sig_enforce";
	/* Distributions lock down under Secure Boot. */
	return secure_boot && !mode ? "Secure Boot" : NULL;
}

static void check_signing(json_object *report, json_object *file, bool loaded, const char *enforcer)
{
	/* The kernel's own verdict: E is for a missing signature, or an untrusted one. */
	bool distrusted = line_matches("/sys/module/mutastat/taint", "*E*");
	const char *signer = get_text(file, "signer"), *path = get_text(file, "filename");
	bool is_signed = get(file, "sig_id");

	if (!enforcer)
		diagnose(report, "signing", HEALTH_OK, "not enforced%s",
			 distrusted ? "; the module has no trusted signature, so it taints the kernel" :
			 is_signed ? "; the module is signed" : "");
	else if (loaded && !distrusted && (is_signed || !*path))
		diagnose(report, "signing", HEALTH_OK, "enforced by %s; the module is signed",
			 enforcer);
	else if (is_signed)
		cure(diagnose(report, "signing", HEALTH_LIMIT,
			      "enforced by %s; the module is signed by '%s', whom the kernel must trust",
			      enforcer, signer),
		     "if modprobe says that the key was rejected, enrol it with " ENROL);
	else
		cure(diagnose(report, "signing", HEALTH_PROBLEM, "enforced by %s, and %s", enforcer,
			      !*path ? "the module will need a signature" :
			      loaded ? "the module's file is unsigned, so it will not load again" :
				       "the module is unsigned"),
		     "run the headers' 'scripts/sign-file sha256 KEY.pem CERT.der %s'; enrol a new key with "
		     ENROL, *path ? path : "mutastat.ko");
}

void check_module(json_object *report, bool loaded)
{
	json_object *file = describe_installed();

	check_installed(report, file, loaded);
	check_signing(report, file, loaded, check_lockdown(report));
	if (loaded)
		check_loaded(report, file);
	else
		check_unloaded(report);
	json_object_put(file);
}
