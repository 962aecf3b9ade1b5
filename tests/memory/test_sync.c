/* Sync infos: their lives, the ones that buffers have, and the waits that they ask of a back end. */
#include "runtime/runtime.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <string.h>

static ry_sync created(void)
{
    ry_sync sync = RY_SYNC_INIT;
    assert_ok(ry_sync_create(test_rt, &sync));
    return sync;
}

static ry_sync sync_of(const void *buffer)
{
    ry_sync sync = RY_SYNC_INIT;
    assert_ok(ry_sync_of(test_rt, buffer, &sync));
    return sync;
}

static void a_destroyed_sync_info_is_refused(void **state)
{
    (void)state;
    ry_sync sync = created(), copy = sync, wrapper = RY_SYNC_INIT, host = RY_SYNC_INIT;
    assert_true(sync.has_stream);
    assert_int_equal(sync.stream != NULL, ry_get_backend(test_rt) == RY_BACKEND_CUDA);
    assert_ok(ry_sync_wrap(test_rt, sync.stream, &wrapper));
    assert_ptr_equal(wrapper.stream, sync.stream);
    assert_ok(ry_sync_destroy(test_rt, &wrapper));
    assert_ok(ry_sync_wait(test_rt, &host, &sync));
    assert_ok(ry_sync_destroy(test_rt, &sync));
    assert_false(sync.has_stream);
    assert_ok(ry_sync_destroy(test_rt, &sync));
    assert_ok(ry_sync_destroy(test_rt, NULL));
    assert_fails(ry_sync_destroy(test_rt, &copy), RY_ERR_ARGUMENT, "sync has been destroyed");
    assert_fails(ry_sync_wait(test_rt, &host, &copy), RY_ERR_ARGUMENT, "source has been destroyed");
    assert_fails(ry_sync_begin(test_rt, 2, ((ry_sync[]){host, copy})), RY_ERR_ARGUMENT, "syncs[1]");
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    ry_sync host = RY_SYNC_INIT, unset = {0};
    assert_fails(ry_sync_create(test_rt, NULL), RY_ERR_ARGUMENT, "sync is NULL");
    assert_fails(ry_sync_create(test_rt, &unset), RY_ERR_ARGUMENT, "sync->size is 0");
    assert_fails(ry_sync_wait(test_rt, NULL, &host), RY_ERR_ARGUMENT, "waiter is NULL");
    assert_fails(ry_sync_of(test_rt, NULL, &host), RY_ERR_ARGUMENT, "buffer is NULL");
    assert_fails(ry_sync_begin(test_rt, -1, &host), RY_ERR_ARGUMENT, "count is -1");
    assert_fails(ry_sync_end(test_rt, 1, NULL), RY_ERR_ARGUMENT, "syncs is NULL");
    assert_fails(ry_set_stream(NULL, NULL), RY_ERR_ARGUMENT, "rt is NULL");
    assert_ok(ry_sync_begin(test_rt, 0, NULL));
}

static void merging_tells_the_default_stream_from_none(void **state)
{
    (void)state;
    ry_sync base = created(), over = RY_SYNC_INIT, merged = RY_SYNC_INIT;
    assert_ok(ry_sync_merge(test_rt, &base, &over, &merged));
    assert_int_equal(merged.stream_id, base.stream_id);
    over.has_stream = 1;
    assert_ok(ry_sync_merge(test_rt, &base, &over, &merged));
    assert_null(merged.stream);
    assert_int_equal(merged.stream_id, 0);
    assert_int_equal(merged.event_id, base.event_id);
    assert_ok(ry_sync_destroy(test_rt, &base));
}

static void host_memory_has_no_gpu_sync_info(void **state)
{
    (void)state;
    ry_sync sync = created(), asked = RY_SYNC_INIT;
    void *buffers[] = {&asked, NULL};
    assert_ok(ry_alloc_pinned(test_rt, 8, &buffers[1]));
    for (size_t i = 0; i < COUNT(buffers); i++) {
        assert_false(sync_of(buffers[i]).has_stream);
        assert_fails(ry_sync_of_device(test_rt, buffers[i], &asked), RY_ERR_ARGUMENT,
                     "buffer is host memory");
        assert_fails(ry_sync_attach(test_rt, buffers[i], 8, &sync), RY_ERR_ARGUMENT, "buffer is host memory");
    }
    assert_ok(ry_free_pinned(test_rt, buffers[1]));
    assert_ok(ry_sync_destroy(test_rt, &sync));
}

static void each_byte_has_its_last_attachment(void **state)
{
    (void)state;
    enum { BYTES = 64, SYNCS = 3 };
    ry_sync syncs[SYNCS] = {created(), created(), created()};
    uint64_t model[BYTES] = {0}, seed = 1;
    char *buffer = test_upload(model, BYTES);
    for (int round = 0; round < 200; round++) {
        const int64_t first = test_random_below(&seed, BYTES),
                      bytes = test_random_below(&seed, BYTES - first + 1);
        const int64_t which = test_random_below(&seed, SYNCS + 1);
        assert_ok(
            ry_sync_attach(test_rt, buffer + first, (size_t)bytes, which < SYNCS ? &syncs[which] : NULL));
        for (int i = 0; i < BYTES; i++) {
            if (i >= first && i < first + bytes)
                model[i] = which < SYNCS ? syncs[which].stream_id : 0;
            assert_int_equal(sync_of(buffer + i).stream_id, model[i]);
        }
    }
    assert_ok(ry_sync_attach(test_rt, buffer, BYTES, &syncs[0]));
    for (int i = 0; i < SYNCS; i++)
        assert_ok(ry_sync_destroy(test_rt, &syncs[i]));
    assert_fails(ry_sync_of(test_rt, buffer, &syncs[0]), RY_ERR_STATE, "has been destroyed");
    assert_ok(ry_free(test_rt, buffer));
    buffer = test_upload(model, BYTES);
    assert_int_equal(sync_of(buffer).stream_id, 0);
    assert_ok(ry_free(test_rt, buffer));
}

static void *stream_of_buffer(void *buffer)
{
    ry_sync sync = RY_SYNC_INIT;
    RY_CHECK(ry_sync_of_device(test_rt, buffer, &sync));
    return sync.stream;
}

static void a_buffer_has_its_pools_stream_or_the_threads(void **state)
{
    ry_sync own = created();
    ry_stream stream = own.stream != NULL ? own.stream : state; /* The CPU back end takes any value. */
    void *plain = test_upload("", 1), *pooled, *in_other_thread;
    assert_ok(ry_pool_alloc(test_rt, 8, stream, &pooled));
    assert_ptr_equal(stream_of_buffer(pooled), stream);
    assert_null(stream_of_buffer(plain));
    assert_ok(ry_set_stream(test_rt, stream));
    assert_ptr_equal(stream_of_buffer(plain), stream);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, stream_of_buffer, plain), 0);
    pthread_join(thread, &in_other_thread);
    assert_null(in_other_thread);
    assert_ok(ry_pool_free(test_rt, pooled, stream));
    assert_ok(ry_set_stream(test_rt, own.stream));
    assert_ok(ry_sync_destroy(test_rt, &own));
    assert_null(stream_of_buffer(plain));
    assert_ok(ry_free(test_rt, plain));
}

/* A back end that writes down what it is asked. Its streams and events are their own names. */
static char journal[256];

static ry_status note(const char *first, const char *verb, const char *second)
{
    const size_t length = strlen(journal);
    snprintf(journal + length, sizeof journal - length, "%s%s%s ", first, verb, second);
    return RY_OK;
}

static ry_status note_record(ryi_device *device, void *event, ry_stream stream)
{
    (void)device;
    return note(event, "=", stream);
}

static ry_status note_wait(ryi_device *device, void *event, ry_stream stream)
{
    (void)device;
    return note(stream, " after ", event);
}

static ry_status note_finish(ryi_device *device, ry_stream stream)
{
    (void)device;
    return note("host", " after ", stream);
}

static void a_scope_orders_both_ways(void **state)
{
    (void)state;
    ryi_backend backend = *ryi_backend_host();
    ryi_stream_ops streams = *backend.stream;
    streams.event_record = note_record;
    streams.event_wait = note_wait;
    streams.finish = note_finish;
    backend.stream = &streams;
    ry_runtime rt = {.device = &(ryi_device){.backend = &backend}};
    const ry_sync host = RY_SYNC_INIT, a = {.size = sizeof a, .has_stream = 1, .stream = "A", .event = "a"},
                  b = {.size = sizeof b, .has_stream = 1, .stream = "B", .event = "b"},
                  c = {.size = sizeof c, .has_stream = 1, .stream = "C", .event = "c"};
    const struct {
        ry_sync syncs[3];
        const char *on_entry, *on_exit;
    } cases[] = {
        {{a, b, c}, "b=B A after b c=C A after c ", "a=A B after a a=A C after a "},
        {{a, a, host}, "", "host after A "},
        {{host, b, host}, "host after B ", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        journal[0] = '\0';
        assert_ok(ry_sync_begin(&rt, 3, cases[i].syncs));
        assert_string_equal(journal, cases[i].on_entry);
        journal[0] = '\0';
        assert_ok(ry_sync_end(&rt, 3, cases[i].syncs));
        assert_string_equal(journal, cases[i].on_exit);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_destroyed_sync_info_is_refused),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(merging_tells_the_default_stream_from_none),
        cmocka_unit_test(host_memory_has_no_gpu_sync_info),
        cmocka_unit_test(each_byte_has_its_last_attachment),
        cmocka_unit_test(a_buffer_has_its_pools_stream_or_the_threads),
        cmocka_unit_test(a_scope_orders_both_ways),
    };
    return run_on_backends(tests);
}
