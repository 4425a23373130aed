# shellcheck shell=bash
# Shared by ./dev and the scripts beside this file.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Runtimes and built programs are kept outside the checkout, and outlive it.
cache=${JITSCOPE_DEV_CACHE:-/var/tmp/jitscope-dev-$(id -u)}
mkdir -p "$cache"
[ -O "$cache" ] || { echo "$cache belongs to another user; set JITSCOPE_DEV_CACHE" >&2; exit 1; }
export PATH=$PATH:$cache/sdk DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
# The example and test programs build sooner without analysers.
export RunAnalyzers=false

say() {
    echo "dev: $*" >&2
}

# Prints a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { grep -v '^\[[0-9]*/[0-9]*\] ' <<<"$output" >&2; return 1; }
}

# Installs the missing packages that scripts/packages/ lists for the given purposes. Of names
# joined by a bar any one will do, and the first that the distribution has is taken.
need_packages() {
    local purposes installed choices name missing=() chosen=() sudo=()
    if ! command -v dpkg-query >/dev/null; then
        say "not Debian or Ubuntu; assuming that what scripts/packages/ lists is installed"
        return
    fi
    purposes=$(IFS='|'; echo "$*")
    installed=" $(dpkg-query -W -f '${db:Status-Status}:${Package} ')"
    while read -r choices; do
        for name in ${choices//|/ }; do
            [[ $installed != *" installed:$name "* ]] || continue 2
        done
        missing+=("$choices")
    done < <(sed -nE "s/^($purposes): *//p" "$root"/scripts/packages/*.txt | tr -s ' ' '\n' | sort -u)
    [ ${#missing[@]} -gt 0 ] || return 0

    say "installing ${missing[*]}"
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    quietly "${sudo[@]}" apt-get update
    for choices in "${missing[@]}"; do
        for name in ${choices//|/ }; do
            [ -z "$(apt-cache madison "$name")" ] || break
        done
        chosen+=("$name")
    done
    quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
        install -y --no-install-recommends "${chosen[@]}"
}

# Installs a .NET 10 SDK into the cache if there is none, with Microsoft's own installer.
need_sdk() {
    local sdks
    sdks=$(dotnet --list-sdks 2>/dev/null || true)
    if grep -qE '^[1-9][0-9]\.' <<<"$sdks"; then return; fi
    export PATH=$cache/sdk:$PATH DOTNET_ROOT=$cache/sdk
    [ ! -d "$cache/sdk/sdk" ] || return 0
    say "installing the .NET 10 SDK into $cache/sdk"
    need_packages sdk
    curl -fsSL https://dot.net/v1/dotnet-install.sh -o "$cache/dotnet-install.sh"
    quietly bash "$cache/dotnet-install.sh" --channel 10.0 --install-dir "$cache/sdk"
}
