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

# use_sources NAME SOURCES [SETTING...]: until this shell exits, apt knows only SOURCES, which
# are lines of "MIRROR SUITE". The machine's own sources and state are left alone.
use_sources() {
	local state=$BUILD/apt/$1

	[[ $2 = [![:space:]]* ]] || die "apt knows no Debian mirror; run 'apt-get update'"
	lock "apt-$1"
	mkdir -p "$state"/{lists/partial,cache/archives/partial}
	xargs -d '\n' printf 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s main\n' \
		<<<"$2" >"$state/sources.list"
	printf '%s;\n' "Dir::Etc::sourcelist \"$state/sources.list\"" 'Dir::Etc::sourceparts "-"' \
		"Dir::State::lists \"$state/lists\"" "Dir::Cache \"$state/cache\"" \
		"APT::Sandbox::User \"$(id -un)\"" "${@:3}" >"$state/apt.conf"
	export APT_CONFIG=$state/apt.conf
	apt-get update -qq >&2 || die "cannot reach $1; check apt's sources and try again"
}

# shellcheck disable=SC2016 # apt's own syntax
debian_mirror() {
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# The machine's own suites. Linux 6.12 comes with the security updates, which debootstrap leaves out.
# shellcheck disable=SC2016
debian_sources() {
	local own mirror

	own=$(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' | sort -u)
	mirror=$(debian_mirror)
	echo "$own"
	[[ $own = *bookworm-security* ]] || echo "${mirror%/}-security bookworm-security"
}

# use_suite SUITE: from the mirror that the machine already uses.
use_suite() {
	use_sources "$1" "$(debian_mirror) $1"
}

# The machine's own suites, but for arm64 and with nothing installed.
use_arm64() {
	use_sources arm64 "$(debian_sources)" \
		'APT::Architecture "arm64"' 'APT::Architectures "arm64"' 'Dir::State::status "/dev/null"'
}

# is_arm64 KERNEL
is_arm64() {
	[[ $1 = *-arm64 ]]
}

# build_for KERNEL: until this shell exits, make builds programs for that kernel's guest, in $OBJ.
build_for() {
	export OBJ=$BUILD
	unset CROSS_COMPILE GOARCH SYSROOT
	is_arm64 "$1" || return 0
	"$SRC/scripts/get-arm64-root"
	OBJ=$BUILD/arm64
	export CROSS_COMPILE=aarch64-linux-gnu- GOARCH=arm64 SYSROOT=$OBJ/root
}

# use_suite_of SERIES: let apt find that series of Linux. Bookworm's end with 6.12.
use_suite_of() {
	if [[ $1 != 6.* ]]; then
		use_suite trixie-backports
	elif ! apt-cache show "linux-source-$1" &>/dev/null; then
		use_sources bookworm "$(debian_sources)"
	fi
}
