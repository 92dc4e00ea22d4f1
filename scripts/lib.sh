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

# use_suite SUITE: until this shell exits, apt also knows SUITE, from the mirror that the
# machine already uses. Its own sources and state are left alone.
use_suite() {
	local state=$BUILD/apt/$1 mirror

	lock "apt-$1"
	# shellcheck disable=SC2016 # apt's own syntax
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
	[ -n "$mirror" ] || die "apt knows no Debian mirror; run 'apt-get update'"
	mkdir -p "$state"/{lists/partial,cache}
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$state/sources.list"
	cat >"$state/apt.conf" <<EOT
Dir::Etc::sourcelist "$state/sources.list";
Dir::Etc::sourceparts "-";
Dir::State::lists "$state/lists";
Dir::Cache "$state/cache";
APT::Sandbox::User "$(id -un)";
EOT
	export APT_CONFIG=$state/apt.conf
	apt-get update -qq >&2 || die "cannot reach $1; check apt's sources and try again"
}

# use_suite_of SERIES: let apt find that series of Linux. Bookworm's end with 6.12.
use_suite_of() {
	[[ $1 = 6.* ]] || use_suite trixie-backports
}
