# shellcheck shell=bash
# Sets up AddressSanitizer and UBSan for one test. Nothing reads these in an ordinary build.

# Usage: use_sanitizers DIRECTORY. Reports go there, so that a test that expects a failure cannot swallow one.
use_sanitizers() {
    # Tests ask for too much memory on purpose, and preload libraries. CUDA maps memory in the shadow's gap.
    local address=allocator_may_return_null=1:verify_asan_link_order=0:protect_shadow_gap=0
    # The sanitizer of gcc 12 misjudges the thread-local storage of opened libraries, and crashes on it at exit.
    address+=:intercept_tls_get_addr=0
    # Freed blocks stay poisoned until this much has been freed since; more costs page faults.
    address+=:quarantine_size_mb=64
    export ASAN_OPTIONS="$address:${ASAN_OPTIONS-}:log_path='$1/report'"
    export UBSAN_OPTIONS="print_stacktrace=1:print_summary=1:${UBSAN_OPTIONS-}:log_path='$1/report'"
    local suppressions
    suppressions=$(realpath "${BASH_SOURCE[0]%/*}/leaks.supp")
    export LSAN_OPTIONS="suppressions='$suppressions':print_suppressions=0:${LSAN_OPTIONS-}"
    local mpi_leaks=${TEST_BUILD_DIR-}/tests/support/mpi_leaks.so
    [[ ! -e $mpi_leaks ]] || export LD_PRELOAD="$mpi_leaks ${LD_PRELOAD-}"
}

# Usage: sanitizers_are_silent DIRECTORY. Prints the reports otherwise.
sanitizers_are_silent() {
    local reports
    mapfile -t reports < <(grep -rlE 'ERROR: |SUMMARY: |runtime error: |fatal error' "$1")
    ((${#reports[@]} == 0)) && return 0 # In a trap, a bare return gives the status from before the trap.
    head -n 45 "${reports[0]}"
    echo "The sanitizers wrote ${#reports[@]} reports:"
    grep -h 'SUMMARY: ' "${reports[@]}" | sort | uniq -c | head -n 10
    return 1
}
