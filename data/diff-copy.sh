#!/bin/sh
# usage, at the top of a checkout: diff-copy.sh old|new COMMIT FOLDER
# Makes FOLDER a repository that borrows the checkout's objects, at COMMIT, and likewise for each
# submodule. The new side also gets the uncommitted changes and the files that git does not ignore.
set -eu
side=$1

quiet_git() {
    git -c core.hooksPath=/dev/null -c advice.detachedHead=false -c gc.auto=0 "$@"
}

copy() (
    commit=$(git rev-parse --verify "$1^{commit}") to=$2 from=$(pwd -P)
    common=$(cd "$(git rev-parse --git-common-dir)" && pwd -P)
    quiet_git clone --quiet --shared --no-checkout --template= "$from" "$to"
    # git shares nothing with a shallow clone, and copies only what its branches reach.
    echo "$common/objects" >"$to/.git/objects/info/alternates"
    [ ! -e "$common/shallow" ] || cp "$common/shallow" "$to/.git/shallow"
    url=$(git remote get-url origin 2>/dev/null) && git -C "$to" remote set-url origin "$url"
    # A partial clone fetches what it lacks of a commit, and so must the copy.
    filter=$(git config remote.origin.partialclonefilter) &&
        git -C "$to" config remote.origin.promisor true &&
        git -C "$to" config remote.origin.partialclonefilter "$filter"
    quiet_git -C "$to" -c lfs.storage="$common/lfs" checkout --quiet --detach "$commit"

    git -C "$to" -c core.quotePath=false ls-files --stage | sed -n 's/^160000 //p' |
        while read -r pinned _ path; do
            [ -e "$path/.git" ] || continue
            [ "$side" = old ] || pinned=HEAD
            (cd "$path" && copy "$pinned" "$to/$path")
        done
    [ "$side" = new ] || exit 0

    changed=$to/.git/changed
    git diff-index -z --name-only --no-renames --ignore-submodules HEAD >"$changed"
    (cd "$to" && xargs -0 rm -rf -- <"$changed")
    git ls-files -z --others --exclude-standard >>"$changed"
    # A file that the user deleted is in the list too.
    tar --null --ignore-failed-read --warning=no-failed-read -T "$changed" -cf - | tar -C "$to" -xf -
)

copy "$2" "$3"
