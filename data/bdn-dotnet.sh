#!/bin/sh
# Stands in for `dotnet` while a BenchmarkDotNet suite's Main runs (src/bdn/bdn.h). It builds and
# runs nothing: it keeps each generated program's source, and notes each benchmark's launch.
# JITSCOPE_DOTNET is the real one, and JITSCOPE_NOTES the folder to write in.
set -eu

# usage: property NAME-PATTERN
property() {
    sed -n "s|.*<$1>\([^<]*\)<.*|\1|p" ./*.csproj | head -n 1
}

# The assembly that BenchmarkDotNet then looks for holds only the name of the kept folder.
pretend_to_build() {
    configuration=Release previous=
    for word; do
        [ "$previous" != -c ] || configuration=$word
        previous=$word
    done
    kept=$(mktemp -d "$JITSCOPE_NOTES/program.XXXXXX")
    for source in ./*.notcs ./gen.cs; do
        # DllGatherer, in early builds of 0.16, is an empty program that only collects references.
        [ ! -e "$source" ] || [ "$source" = ./DllGatherer.notcs ] || cp "$source" "$kept/source"
    done
    name=$(property AssemblyName)
    framework=$(property 'TargetFrameworks*')
    for output in "bin/$configuration/$framework" b; do
        mkdir -p "$output"
        printf '%s\n' "$kept" >"$output/$name.dll"
    done
}

# The form of a note is read by bdn_launches_parse.
note_launch() {
    read -r kept <"$1"
    name='' job='' id='' previous=''
    for word; do
        case $previous in
        --benchmarkName) name=$word ;;
        --job) job=$word ;;
        --benchmarkId) id=$word ;;
        esac
        previous=$word
    done
    {
        printf '%s\0' "$kept" "$name" "$job" "$id"
        cat /proc/$$/environ
        printf '\0'
    } >>"$JITSCOPE_NOTES/launches"
}

case " $* " in
*" --benchmarkId "*) note_launch "$@" ;;
" restore "* | " build-server "*) ;;
" build "* | " publish "*) pretend_to_build "$@" ;;
*) exec "$JITSCOPE_DOTNET" "$@" ;;
esac
