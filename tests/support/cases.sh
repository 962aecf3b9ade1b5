# shellcheck shell=bash
# For tests written in the shell: runs functions as cases, and reports them in cmocka's words.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "SKIPPED ${0##*/}: $*"
    exit 77
}

# Usage: assert_equal FOUND EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || fail "found '$1', expected '$2'"
}

# Usage: run_cases FUNCTION... Each runs in $scratch and ends at its first failing command.
run_cases() {
    local name failures=0
    for name; do
        echo "[ RUN      ] $name"
        (
            set -euo pipefail
            cd "$scratch"
            "$name"
        )
        case $? in
        0) echo "[       OK ] $name" ;;
        77) echo "[  SKIPPED ] $name" ;;
        *) echo "[  FAILED  ] $name" && failures=$((failures + 1)) ;;
        esac
    done
    ((failures == 0))
}
