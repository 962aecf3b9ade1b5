/* The watcher of long waits: its option, what it counts as a wait, and its manners. */
#include "base/waits.h"
#include "tests/endurance/children.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARNING_MS = 20, PATIENCE_MS = 10000 };

static ryi_listener listener;
static atomic_int warnings, open_signals;

static void hear(void *context, ry_log_level level, const char *line)
{
    (void)context;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    open_signals += !sigismember(&blocked, SIGINT) + !sigismember(&blocked, SIGALRM);
    warnings += level == RY_LOG_WARNING && strstr(line, "the_call on rank 7 has waited over 0.02 s") == line;
}

static const ry_options options = {sizeof options, .log_handler = hear, .wait_warning = WARNING_MS * 1e-3};

/* The warnings that one call draws, in which the first wait lasts until it has drawn one. */
static int wait_twice(void)
{
    const int before = warnings;
    ryi_waits_enter(&listener, "the_call");
    const bool took_inner = ryi_waits_enter(&listener, "an_inner_call");
    ryi_wait_begin();
    for (int waited = 0; warnings == before && waited < PATIENCE_MS; waited++) {
        ryi_wait_begin();
        usleep(1000);
        ryi_wait_end();
    }
    ryi_wait_end();
    ryi_wait_begin();
    usleep(3 * WARNING_MS * 1000);
    ryi_wait_end();
    ryi_waits_leave();
    return took_inner ? -1 : warnings - before;
}

static void *wait_on_thread(void *drawn)
{
    *(int *)drawn = wait_twice();
    return NULL;
}

static void each_call_is_named_once_and_the_watcher_goes(void **state)
{
    (void)state;
    const size_t usual = test_thread_count();
    for (int round = 0; round < 2; round++) {
        int drawn = 0;
        pthread_t thread;
        ryi_listener_open(&listener, &options, 7);
        assert_int_equal(pthread_create(&thread, NULL, wait_on_thread, &drawn), 0);
        pthread_join(thread, NULL);
        assert_int_equal(drawn, 1);
        assert_int_equal(wait_twice(), 1);
        assert_true(test_thread_count() > usual);
        ryi_listener_close(&listener);
        for (int waited = 0; test_thread_count() != usual && waited < PATIENCE_MS; waited++)
            usleep(1000);
        assert_int_equal(test_thread_count(), usual);
    }
    assert_int_equal(open_signals, 0);
}

static void work_between_waits_draws_nothing(void **state)
{
    (void)state;
    ryi_listener_open(&listener, &options, 7);
    assert_int_equal(wait_twice(), 1);
    const int before = warnings;
    ryi_waits_enter(&listener, "the_call");
    ryi_wait_begin();
    ryi_wait_end();
    usleep(4 * WARNING_MS * 1000);
    ryi_waits_leave();
    ryi_listener_close(&listener);
    assert_int_equal(warnings, before);
}

static int carry_on(int waits)
{
    alarm(30);
    const int drawn = waits ? wait_twice() : 1;
    ryi_listener_close(&listener);
    return drawn;
}

static void a_forked_child_has_its_own_watcher(void **state)
{
    (void)state;
    ryi_listener_open(&listener, &options, 7);
    assert_int_equal(wait_twice(), 1);
    assert_int_equal(reap(spawn(carry_on, false)), 1);
    assert_int_equal(reap(spawn(carry_on, true)), 1);
    ryi_listener_close(&listener);
}

static void the_option_reads_seconds_or_off(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double given, heard_after;
    } cases[] = {{"", 0, 60}, {"", -1, 0},   {"", 2.5, 2.5}, {" 300\n", 1, 300}, {"0.25", 0, 0.25},
                 {"1", 0, 1}, {"OFF", 5, 0}, {"0", 5, 0},    {"0.0", 5, 0},      {"on", -1, 60}};
    static const char *const bad[] = {"-1", "soon", "1.2.3", "1,5", ".", "99999999999999999999"};
    ry_options given = RY_OPTIONS_INIT, resolved = RY_OPTIONS_INIT;
    for (size_t i = 0; i < COUNT(cases); i++) {
        setenv("RANKYARD_WAIT_WARNING", cases[i].text, 1);
        given.wait_warning = cases[i].given;
        assert_ok(ry_options_resolve(&given, &resolved));
        ryi_listener_open(&listener, &resolved, 0);
        assert_true(listener.seconds == cases[i].heard_after);
        ryi_listener_close(&listener);
    }
    for (size_t i = 0; i < COUNT(bad); i++) {
        setenv("RANKYARD_WAIT_WARNING", bad[i], 1);
        assert_fails(ry_options_resolve(NULL, &resolved), RY_ERR_OPTION, "it takes seconds");
    }
    unsetenv("RANKYARD_WAIT_WARNING");
    given.wait_warning = NAN;
    assert_fails(ry_options_resolve(&given, &resolved), RY_ERR_OPTION, "wait_warning is not a number");
}

/* Such a program's struct ends in padding, and what lies beyond is not its own. */
static void an_older_programs_options_are_read_as_before(void **state)
{
    (void)state;
    const size_t members = offsetof(ry_options, profile) + sizeof(int);
    ry_options older = {members + sizeof(int), .profile = 1}, resolved = RY_OPTIONS_INIT;
    memset((char *)&older + members, 0xff, sizeof older - members);
    assert_ok(ry_options_resolve(&older, &resolved));
    assert_true(resolved.profile == 1 && resolved.wait_warning == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_call_is_named_once_and_the_watcher_goes),
                                       cmocka_unit_test(work_between_waits_draws_nothing),
                                       cmocka_unit_test(a_forked_child_has_its_own_watcher),
                                       cmocka_unit_test(the_option_reads_seconds_or_off),
                                       cmocka_unit_test(an_older_programs_options_are_read_as_before)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
