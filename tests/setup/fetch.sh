# shellcheck shell=bash
# Fetches programs into a cache folder, without root. Source this from bash, under `set -eu`.
#
#   conda_fetch NAME PACKAGE...    installs conda-forge packages in "$KERNLET_TOOLS/NAME"
#   debian_fetch NAME PACKAGE...   unpacks Debian packages, and what they lack here, likewise
#
# Each returns non-zero if it cannot, so that the caller can say what to install instead.

KERNLET_TOOLS=${KERNLET_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kernlet/tools}
[[ $KERNLET_TOOLS == /* ]] || KERNLET_TOOLS=$PWD/$KERNLET_TOOLS
export KERNLET_TOOLS

have() { command -v "$1" >/dev/null; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# once NAME COMMAND [ARGUMENT...]
#
# Fills "$KERNLET_TOOLS/NAME" by running `COMMAND FOLDER ARGUMENT...`, unless that has been done.
# Packages record where they are installed, so the folder cannot be filled elsewhere and renamed.
# Instead a stamp goes in last, and a folder without the right stamp is started again.
once() (
    folder=$KERNLET_TOOLS/$1 fill=$2
    shift 2
    complete() { [[ -f $folder/.complete && $(<"$folder/.complete") == "$*" ]]; }
    complete "$@" && exit
    mkdir -p "$(dirname "$folder")" || exit
    exec 9>"$folder.lock" || exit
    if have flock; then flock 9; fi
    complete "$@" && exit
    echo "Setting up $folder" >&2
    rm -rf "$folder" && "$fill" "$folder" "$@" >&2 && echo "$*" >"$folder/.complete"
)

conda_fetch() { once "$1" conda_install "${@:2}"; }
debian_fetch() { once "$1" debian_unpack "${@:2}"; }

conda_install() {
    local options=(create --quiet --yes --prefix "$1" --override-channels --channel conda-forge)
    if have micromamba; then
        micromamba "${options[@]}" --root-prefix "$KERNLET_TOOLS/micromamba" "${@:2}"
    else
        have conda && conda "${options[@]}" "${@:2}"
    fi
}

debian_unpack() {
    local folder=$1 work=$1/apt packages archive
    shift
    have apt-get && have dpkg-deb || return
    # The machine's package lists may be missing or stale, and only root can renew them.
    mkdir -p "$work/lists/partial" "$work/cache/archives/partial" || return
    local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
        -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
    "${apt[@]}" update || return
    mapfile -t packages < <("${apt[@]}" --simulate --no-install-recommends install "$@" |
        awk '$1 == "Inst" { print $2 }')
    ((${#packages[@]})) && (cd "$work" && "${apt[@]}" download "${packages[@]}") || return
    for archive in "$work"/*.deb; do
        dpkg-deb --extract "$archive" "$folder" || return
    done
    rm -rf "$work"
}
