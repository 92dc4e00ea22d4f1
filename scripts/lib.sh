# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the build, test and guest scripts.

SRC=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD=$SRC/build
PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# lock NAME: until this shell exits, be the only one working on build/NAME.
lock() {
	local fd

	mkdir -p "$BUILD/locks"
	exec {fd}>"$BUILD/locks/$1"
	flock "$fd"
}

# unpack_debs DIR PACKAGE...: put Debian packages' files in DIR without installing them.
unpack_debs() {
	local dir=$1 deb

	shift
	mkdir -p "$dir"
	say "downloading $*"
	(cd "$dir" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$@") ||
		die "cannot download $*; run 'apt-get update' as root and try again"
	for deb in "$dir"/*.deb; do
		dpkg-deb -x "$deb" "$dir"
		rm "$deb"
	done
}
