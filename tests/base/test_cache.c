/* The disk cache: whatever has happened to it, a record is either whole or a miss. */
#include "base/cache.h"
#include "tests/support/support.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char TEXT[] = "a record\0with a NUL in it";
static const ryi_key KEY = {1, 2}, OTHER_KEY = {1, 3};

/* Each test has a cache of its own, two levels below a new directory, with KEY's record open. */
static char root[64], directory[128];
static const ry_options options = {.size = sizeof options, .cache_dir = directory, .log = RY_LOG_NONE};
static ryi_record record;

static int set_up(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "%s/rankyard-cache-XXXXXX", P_tmpdir);
    if (mkdtemp(root) == NULL)
        return -1;
    snprintf(directory, sizeof directory, "%s/with space/cache", root);
    ryi_record_open(&options, "test", KEY, &record);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    ryi_record_close(&record);
    chmod(directory, S_IRWXU);
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

typedef enum outcome { MISS, HIT, WRONG } outcome;

static outcome look_up(const ry_options *with, ryi_key key)
{
    ryi_record fresh;
    size_t bytes = 0;
    ryi_record_open(with, "test", key, &fresh);
    char *data = ryi_record_read(&fresh, &bytes);
    const outcome found = data == NULL ? MISS
                          : bytes == sizeof TEXT && memcmp(data, TEXT, bytes) == 0 && data[bytes] == '\0'
                              ? HIT
                              : WRONG;
    free(data);
    ryi_record_close(&fresh);
    return found;
}

/* As the cache's users do. True if the record had to be made. */
static bool make_if_missing(const ry_options *with)
{
    ryi_record fresh;
    ryi_record_open(with, "test", KEY, &fresh);
    ryi_record_lock(&fresh);
    const bool missing = look_up(with, KEY) != HIT;
    if (missing) {
        usleep(20000);
        ryi_record_write(&fresh, TEXT, sizeof TEXT);
    }
    ryi_record_close(&fresh);
    return missing;
}

static int files_in_cache(void)
{
    DIR *listing = opendir(directory);
    int count = 0;
    for (const struct dirent *file; listing != NULL && (file = readdir(listing)) != NULL;)
        count += file->d_name[0] != '.';
    assert_true(listing != NULL && closedir(listing) == 0);
    return count;
}

static pid_t spawn(int (*work)(void))
{
    const pid_t child = fork();
    if (child == 0)
        _exit(work());
    assert_true(child > 0);
    return child;
}

static int exit_status(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void a_record_comes_back_and_is_private(void **state)
{
    (void)state;
    assert_true(make_if_missing(&options));
    assert_int_equal(look_up(&options, KEY), HIT);
    assert_int_equal(look_up(&options, OTHER_KEY), MISS);
    assert_int_equal(files_in_cache(), 1);
    struct stat status;
    assert_int_equal(stat(directory, &status), 0);
    assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
}

static void keys_depend_on_where_pieces_end(void **state)
{
    (void)state;
    static const char *const pieces[][2] = {{"ab", "c"}, {"a", "bc"}, {"c", "ab"}, {"abc", ""}, {"ab", "c"}};
    ryi_key keys[COUNT(pieces)] = {{0}};
    for (size_t i = 0; i < COUNT(pieces); i++) {
        ryi_key_add_string(&keys[i], pieces[i][0]);
        ryi_key_add_string(&keys[i], pieces[i][1]);
        assert_int_equal(keys[i].low == keys[0].low, i == 0 || i == COUNT(pieces) - 1);
    }
}

static void any_damage_is_a_miss(void **state)
{
    (void)state;
    ryi_record_write(&record, TEXT, sizeof TEXT);
    const int file = openat(record.directory, record.name, O_RDWR);
    unsigned char whole[256];
    const ssize_t length = read(file, whole, sizeof whole);
    assert_true(length > (ssize_t)sizeof TEXT);
    for (ssize_t i = 0; i <= length; i++) {
        assert_int_equal(pwrite(file, &(unsigned char){i < length ? whole[i] ^ 1 : 0}, 1, i), 1);
        assert_int_equal(look_up(&options, KEY), MISS);
        assert_int_equal(ftruncate(file, i), 0);
        assert_int_equal(look_up(&options, KEY), i < length ? MISS : HIT);
        assert_int_equal(pwrite(file, whole, (size_t)length, 0), length);
    }
    assert_int_equal(ftruncate(file, 3), 0);
    close(file);
    assert_true(make_if_missing(&options));
    assert_int_equal(look_up(&options, KEY), HIT);
}

static void something_else_under_the_name_is_a_miss(void **state)
{
    (void)state;
    const int in = record.directory;
    ryi_record other;
    ryi_record_open(&options, "test", OTHER_KEY, &other);
    ryi_record_write(&record, TEXT, sizeof TEXT);
    assert_int_equal(renameat(in, record.name, in, other.name), 0);
    assert_int_equal(look_up(&options, OTHER_KEY), MISS);
    assert_int_equal(symlinkat(other.name, in, record.name), 0);
    assert_int_equal(look_up(&options, KEY), MISS);
    assert_int_equal(unlinkat(in, record.name, 0), 0);
    assert_int_equal(mkfifoat(in, record.name, S_IRUSR | S_IWUSR), 0);
    assert_int_equal(look_up(&options, KEY), MISS);
    assert_int_equal(unlinkat(in, record.name, 0), 0);
    assert_int_equal(mkdirat(in, record.name, S_IRWXU), 0);
    assert_true(make_if_missing(&options));
    assert_int_equal(look_up(&options, KEY), MISS);
    assert_int_equal(files_in_cache(), 2);
    ryi_record_close(&other);
}

static void what_others_can_write_is_not_trusted(void **state)
{
    (void)state;
    ryi_record_write(&record, TEXT, sizeof TEXT);
    assert_int_equal(chmod(directory, S_IRWXU | S_IRWXG), 0);
    assert_int_equal(look_up(&options, KEY), MISS);
    assert_int_equal(chmod(directory, S_IRWXU), 0);
    assert_int_equal(look_up(&options, KEY), HIT);
    assert_int_equal(fchmodat(record.directory, record.name, S_IRWXU | S_IWOTH, 0), 0);
    assert_int_equal(look_up(&options, KEY), MISS);
}

static void another_users_record_is_a_miss(void **state)
{
    (void)state;
    ryi_record_write(&record, TEXT, sizeof TEXT);
    if (fchownat(record.directory, record.name, geteuid() + 1, getegid(), 0) != 0)
        skip();
    assert_int_equal(look_up(&options, KEY), MISS);
}

/* Root can write anywhere, so it hands this test's directories to another user and becomes that user. */
static int use_read_only_cache(void)
{
    enum { NOBODY = 65534, SKIPPED = 77 };
    if (chdir(directory) != 0 || (geteuid() == 0 && (chown(".", NOBODY, NOBODY) != 0 || setuid(NOBODY) != 0)))
        return SKIPPED;
    const ry_options here = {.size = sizeof here, .cache_dir = "."};
    const bool not_stored =
        chmod(".", S_IRUSR | S_IXUSR) == 0 && make_if_missing(&here) && look_up(&here, KEY) == MISS;
    const bool stored = chmod(".", S_IRWXU) == 0 && make_if_missing(&here);
    const bool still_read = chmod(".", S_IRUSR | S_IXUSR) == 0 && !make_if_missing(&here);
    return !(not_stored && stored && still_read);
}

static void a_read_only_cache_is_only_read(void **state)
{
    (void)state;
    const int status = exit_status(spawn(use_read_only_cache));
    if (status > 1)
        skip();
    assert_int_equal(status, 0);
}

static int write_to_full_disk(void)
{
    signal(SIGXFSZ, SIG_IGN);
    const int status = setrlimit(RLIMIT_FSIZE, &(struct rlimit){40, 40});
    ryi_record_write(&record, "a replacement that does not fit", 31);
    return status;
}

static void a_full_disk_keeps_the_old_record(void **state)
{
    (void)state;
    ryi_record_write(&record, TEXT, sizeof TEXT);
    assert_int_equal(exit_status(spawn(write_to_full_disk)), 0);
    assert_int_equal(look_up(&options, KEY), HIT);
    assert_int_equal(files_in_cache(), 1);
}

static void no_directory_means_misses(void **state)
{
    (void)state;
    char under_a_file[PATH_MAX];
    ryi_record_write(&record, TEXT, sizeof TEXT);
    snprintf(under_a_file, sizeof under_a_file, "%s/%s/cache", directory, record.name);
    const char *const places[] = {NULL, under_a_file};
    for (size_t i = 0; i < COUNT(places); i++) {
        const ry_options nowhere = {.size = sizeof nowhere, .cache_dir = places[i]};
        assert_true(make_if_missing(&nowhere));
        assert_int_equal(look_up(&nowhere, KEY), MISS);
    }
}

static int count_one_if_maker(void)
{
    return make_if_missing(&options);
}

static int rewrite_and_count_misses(void)
{
    int misses = 0;
    for (int round = 0; round < 100; round++) {
        ryi_record_write(&record, TEXT, sizeof TEXT);
        misses += look_up(&options, KEY) != HIT;
    }
    return misses;
}

static int total_over_processes(int (*work)(void))
{
    pid_t children[6];
    int total = 0;
    for (size_t i = 0; i < COUNT(children); i++)
        children[i] = spawn(work);
    for (size_t i = 0; i < COUNT(children); i++)
        total += exit_status(children[i]);
    return total;
}

static void processes_make_a_record_once_and_never_tear_it(void **state)
{
    (void)state;
    assert_int_equal(total_over_processes(count_one_if_maker), 1);
    assert_int_equal(total_over_processes(rewrite_and_count_misses), 0);
    assert_int_equal(files_in_cache(), 1);
}

#define CACHE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_depend_on_where_pieces_end),
        CACHE_TEST(a_record_comes_back_and_is_private),
        CACHE_TEST(any_damage_is_a_miss),
        CACHE_TEST(something_else_under_the_name_is_a_miss),
        CACHE_TEST(what_others_can_write_is_not_trusted),
        CACHE_TEST(another_users_record_is_a_miss),
        CACHE_TEST(a_read_only_cache_is_only_read),
        CACHE_TEST(a_full_disk_keeps_the_old_record),
        CACHE_TEST(no_directory_means_misses),
        CACHE_TEST(processes_make_a_record_once_and_never_tear_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
