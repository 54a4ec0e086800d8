#!/bin/bash
# Builds the logger with the first .NET SDK found, or else with Mono, and shows what it gets wrong.
# Usage: demo.sh OUTPUT-FOLDER [DOTNET]...
set -euo pipefail

here=$(dirname "$(realpath "$0")")
jitlens=$here/../../build/bin/jitlens
output=$1
shift
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DEBUGINFOD_URLS=

newest_supported() {
    grep -E "^$1(8|9|10)\." | tail -n 1 | sed -E "s|^$1([^ ]+) \[(.*)\]$|\2/\1|"
}

# Calls the compiler itself, which needs no project file and no network.
build_with_dotnet() {
    local sdk framework references=()
    sdk=$("$1" --list-sdks 2> /dev/null | newest_supported "") || return
    framework=$("$1" --list-runtimes | newest_supported "Microsoft.NETCore.App ") || return
    for assembly in "$framework"/System.*.dll; do
        references+=("-r:$assembly")
    done
    "$1" "$sdk/Roslyn/bincore/csc.dll" -nologo -noconfig -nostdlib -optimize+ -debug:portable \
        "${references[@]}" -out:"$output/logger.dll" "$here/logger.cs" || exit
    printf '{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"%s"}}}' \
        "${framework##*/}" > "$output/logger.runtimeconfig.json"
    program=("$1" "$output/logger.dll")
}

build() {
    mkdir -p "$output"
    for dotnet in dotnet "$@"; do
        build_with_dotnet "$dotnet" && return
    done
    mcs -optimize+ -debug -out:"$output/logger.exe" "$here/logger.cs"
    program=(mono "$output/logger.exe")
}

heading() {
    printf '\n=== %s\n\n' "$*"
}

build "$@"

heading "tests/demo/logger.cs asks StackTrace who called it. Unoptimized, it is right:"
"$jitlens" exec --mode unoptimized -- "${program[@]}"

heading "The same binary, optimized. Under each line that it logs, the true stack from GDB:"
"$jitlens" run --mode optimized -nx -batch -x "$here/demo.gdb" -- "${program[@]}" 2>&1 |
    grep -E '^(logged|#.* (Log|Shop|Program)\.)' | sed 's/^#/    #/'

heading "jitlens compare explains the difference:"
"$jitlens" compare -- "${program[@]}" < /dev/null || (($? == 1))
