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

as_root() {
	if [ "$EUID" = 0 ]; then
		"$@"
	else
		command -v sudo >/dev/null || die "this needs root, and there is no sudo: $*"
		sudo "$@"
	fi
}

refresh_apt() {
	as_root apt-get update -qq >&2
}

# download_debs DIR PACKAGE...
download_debs() {
	(cd "$1" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${@:2}")
}

# unpack_debs DIR PACKAGE...: put Debian packages' files in DIR without installing them.
unpack_debs() {
	local dir=$1 deb

	shift
	mkdir -p "$dir"
	say "downloading $*"
	download_debs "$dir" "$@" || { refresh_apt && download_debs "$dir" "$@"; } ||
		die "cannot download $*; check apt's sources and try again"
	for deb in "$dir"/*.deb; do
		dpkg-deb -x "$deb" "$dir"
		rm "$deb"
	done
}
