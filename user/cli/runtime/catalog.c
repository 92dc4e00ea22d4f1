// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/catalog.h"

#define LOCAL_DIR "/etc/mutastat/profiles"
#define SUFFIX ".ini"

static int is_profile(const struct dirent *entry)
{
	return !fnmatch("*" SUFFIX, entry->d_name, FNM_PERIOD | FNM_CASEFOLD);
}

/* Of two profiles with one name, the first stands. */
static void append(struct profile **list, struct profile *profile)
{
	for (; *list; list = &(*list)->next)
		if (!strcasecmp((*list)->name, profile->name))
			return;
	*list = profile;
}

static void load_dir(struct profile **list, const char *dir, const char *choice)
{
	char *wanted __scoped = format_text("%s" SUFFIX, choice ?: "");
	struct dirent **entries = NULL;
	int count = scandir(dir, &entries, is_profile, alphasort);

	for (int i = 0; i < count; i++) {
		char *path __scoped = format_text("%s/%s", dir, entries[i]->d_name);

		if (!choice || !strcasecmp(wanted, entries[i]->d_name))
			append(list, profile_read(path));
		free(entries[i]);
	}
	free(entries);
}

const struct profile *catalog_load(const char *choice)
{
	char *shipped __scoped = installed_path("share/mutastat/profiles");
	struct profile *list = NULL;

	load_dir(&list, LOCAL_DIR, choice);
	load_dir(&list, shipped, choice);
	if (list)
		return list;
	if (!choice)
		die("%s holds no profiles; run 'make install' again", shipped);
	if (!strpbrk(choice, "/.") && access(choice, F_OK))
		die("no profile is called '%s'; give a file, or a name from %s or " LOCAL_DIR,
		    choice, shipped);
	return profile_read(choice);
}
