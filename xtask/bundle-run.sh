#!/bin/sh
# Runs the bundled programs in the current folder.
#
#   run                  the suite, the C++ tests, the examples and the benchmarks
#   run PART [ARGS]      one of suite, cpp, examples, benches; each of its programs gets ARGS
#
# It goes on after a failure, and ends with a line for each program.
set -u
bundle=$(cd "$(dirname "$0")" && pwd)
PATH=$bundle/viewer:$PATH

case ${1-} in
    '') parts='suite cpp examples benches' ;;
    suite | cpp | examples | benches) parts=$1 && shift ;;
    *) echo "usage: $0 [suite|cpp|examples|benches [ARGS]]" >&2 && exit 2 ;;
esac

summary='' failed=0 ran=0
note() { summary="$summary$1
"; }
for part in $parts; do
    [ -d "$bundle/$part" ] || { note "skipped  $part: not in this bundle"; continue; }
    for program in "$bundle/$part"/*; do
        [ -f "$program" ] || continue
        name=$part/${program##*/}
        echo "== $name"
        ran=1
        if "$program" "$@"; then note "ok       $name"; else note "FAILED   $name" && failed=1; fi
    done
done
printf '\n%s' "$summary"
[ "$ran" = 1 ] && [ "$failed" = 0 ]
