/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_DEBUGFS_H
#define MUTASTAT_DEBUGFS_H

struct mutastat_watch;

struct mutastat_debugfs {
	struct dentry *dir;
	struct mutastat_view_file {
		struct mutastat_watch *watch;
		const struct debugfs_view *view;
	} files[12];
};

void mutastat_debugfs_add(struct mutastat_watch *watch);
void mutastat_debugfs_remove(struct mutastat_watch *watch);
void mutastat_debugfs_init(void);
void mutastat_debugfs_exit(void);

#endif
