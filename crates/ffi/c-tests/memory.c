/* Calls in a process that has little memory or none. Each must succeed or say so, and never abort. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sealwright_intermac.h>

#include "check.h"

#define KIB ((size_t)1 << 10)
#define LARGE (600 * KIB)
/* How a child says that it needs more room. A failed CHECK exits with 1. */
#define NEEDS_MORE 3

static sealwright_keyring *keyring, *many_keys;
static sealwright_records *records, *many_records;
static sealwright_flex *flex;
static bytes large, out, sealed, sealed_flex, many_text, rsa_key, pq_recipient, locked_identity;
static char long_text[60 * KIB];

/* Leaves malloc nothing, and then lets the process map `room` more bytes. */
static void squeeze(size_t room) {
    struct rlimit limit;
    unsigned long pages;
    FILE *statm = fopen("/proc/self/statm", "r");
    CHECK(statm && fscanf(statm, "%lu", &pages) == 1 && fclose(statm) == 0);
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    limit.rlim_cur = pages * (rlim_t)sysconf(_SC_PAGESIZE);
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    static void *volatile ballast;
    for (size_t len = 1024 * KIB; len > 0; len = len > 2 * KIB ? len / 2 : len - 8)
        do
            ballast = malloc(len);
        while (ballast);
    limit.rlim_cur += room;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}

/* Gives `work` ever more room, each time in a new process, until it succeeds. */
static void sweep(const char *name, sealwright_status (*work)(void)) {
    for (size_t room = 0;; room += 12 * KIB + room / 16 / (4 * KIB) * 4 * KIB) {
        int ending;
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            squeeze(room);
            sealwright_status status = work();
            bool expected = status == SEALWRIGHT_OK || status == SEALWRIGHT_ERROR_MEMORY ||
                            (status == SEALWRIGHT_ERROR_IO && last_error_has("cannot start a thread"));
            if (!expected)
                fprintf(stderr, "status %d: %s\n", status, sealwright_last_error());
            _exit(!expected ? 2 : status == SEALWRIGHT_OK ? 0 : NEEDS_MORE);
        }
        CHECK(waitpid(child, &ending, 0) == child);
        if (!WIFEXITED(ending) || (WEXITSTATUS(ending) && WEXITSTATUS(ending) != NEEDS_MORE) || room > 64 * KIB * KIB) {
            fprintf(stderr, "%s, with %zu KiB to spare: wait status %d\n", name, room / KIB, ending);
            exit(1);
        }
        if (WEXITSTATUS(ending) == 0)
            return;
    }
}

#define SWEEP(work) sweep(#work, work)
#define TRY(call) \
    do { \
        sealwright_status tried = (call); \
        if (tried != SEALWRIGHT_OK) \
            return tried; \
    } while (0)

static void prepare(void) {
    const sealwright_flex_config robust = {.mode = SEALWRIGHT_FLEX_ROBUST, .stretch = 16};
    keyring = new_keyring();
    large = uninitialised(LARGE), out = uninitialised(2 * LARGE);
    sealed = uninitialised(LARGE + 36), sealed_flex = uninitialised(LARGE + 16);
    memset(large.data, 'x', LARGE);
    memset(long_text, 'x', sizeof long_text - 1);
    OK(sealwright_records_deterministic(keyring, "notes", &records));
    OK(sealwright_records_seal(records, NULL, 0, large.data, LARGE, sealed.data, sealed.len, &sealed.len));
    OK(sealwright_flex_new(&robust, TEXT("sixteen byte key"), NULL, 0, &flex));
    OK(sealwright_flex_seal(flex, NULL, 0, NULL, 0, large.data, LARGE, sealed_flex.data,
                            sealed_flex.len, &sealed_flex.len));

    many_text = uninitialised(LARGE), many_text.len = 0;
    for (int i = 0; i < 4000; i++) {
        uint8_t key[32] = {(uint8_t)i, (uint8_t)(i >> 8)};
        sealwright_keyring *one;
        size_t len;
        OK(sealwright_keyring_from_key(key, sizeof key, &one));
        OK(sealwright_keyring_to_text(one, many_text.data + many_text.len, LARGE - many_text.len, &len));
        many_text.len += len;
        sealwright_keyring_free(one);
    }
    OK(sealwright_keyring_parse(many_text.data, many_text.len, &many_keys));
    OK(sealwright_records_deterministic(many_keys, "notes", &many_records));
    write_file("large", large);
    write_file("many.keys", many_text);
    rsa_key = contents("rsa"), pq_recipient = contents("post-quantum.recipient");
}

static sealwright_status small_calls(void) {
    sealwright_keyring *made;
    sealwright_records *notes;
    size_t len;
    FAILS(ARGUMENT, sealwright_keyring_generate(NULL));
    CHECK(last_error_has("null"));
    OK(sealwright_records_seal(records, NULL, 0, TEXT("short"), out.data, out.len, &len));
    /* More handles than the library's own reserve could hold. */
    for (int i = 0; i < 3000; i++) {
        TRY(sealwright_keyring_generate(&made));
        TRY(sealwright_records_randomized(made, "notes", &notes));
    }
    return SEALWRIGHT_OK;
}

static sealwright_status large_records(void) {
    size_t len;
    TRY(sealwright_records_seal(records, NULL, 0, large.data, LARGE, out.data, out.len, &len));
    TRY(sealwright_records_open(records, NULL, 0, sealed.data, sealed.len, out.data, out.len, &len));
    TRY(sealwright_records_lookup_values(records, NULL, 0, large.data, LARGE, out.data, out.len, &len));
    return sealwright_records_reseal(records, NULL, 0, sealed.data, sealed.len, out.data, out.len, &len);
}

static sealwright_status tight_flex_open(void) {
    size_t len;
    return sealwright_flex_open(flex, NULL, 0, NULL, 0, sealed_flex.data, sealed_flex.len, out.data, LARGE, &len);
}

static sealwright_status many_lookups(void) {
    size_t len;
    return sealwright_records_lookup_values(many_records, NULL, 0, TEXT("Ada"), out.data, out.len, &len);
}

static sealwright_status many_subkeys(void) {
    sealwright_records *made;
    return sealwright_records_randomized(many_keys, long_text, &made);
}

static sealwright_status many_parsed(void) {
    sealwright_keyring *made;
    return sealwright_keyring_parse(many_text.data, many_text.len, &made);
}

static sealwright_status many_written(void) {
    size_t len;
    TRY(sealwright_keyring_to_text(many_keys, out.data, out.len, &len));
    return sealwright_keyring_save_new(many_keys, "saved.keys");
}

static sealwright_status many_rotated(void) {
    sealwright_keyring *made;
    return sealwright_keyring_rotate_file("many.keys", &made);
}

void low_memory_for_keys_and_records(void) {
    prepare();
    SWEEP(small_calls);
    SWEEP(large_records);
    SWEEP(tight_flex_open);
    SWEEP(many_lookups);
    SWEEP(many_subkeys);
    SWEEP(many_parsed);
    SWEEP(many_written);
    SWEEP(many_rotated);
    /* Only the call that succeeded has added a key. */
    sealwright_keyring *rotated;
    size_t before, after;
    OK(sealwright_keyring_load("many.keys", &rotated));
    FAILS(BUFFER, sealwright_keyring_to_text(many_keys, NULL, 0, &before));
    FAILS(BUFFER, sealwright_keyring_to_text(rotated, NULL, 0, &after));
    CHECK(after == before / 4000 * 4001);
}

#define ELEMENTS 20000
static sealwright_tokens *tokens;
static sealwright_typed *documents, *lists, *many_padded;
static sealwright_index *list_index;
static sealwright_value document, list;
static bytes token, record_text, sealed_document, sealed_list;

static sealwright_status issuing(void) {
    size_t len;
    return sealwright_tokens_issue(tokens, NULL, 0, large.data, LARGE, 3600, out.data, out.len, &len);
}

static sealwright_status opening_a_token(void) {
    size_t len;
    return sealwright_tokens_open(tokens, NULL, 0, token.data, token.len, SEALWRIGHT_ANY_AGE, out.data, out.len, &len);
}

static sealwright_status texts(void) {
    size_t len;
    TRY(sealwright_record_from_text(record_text.data, record_text.len, out.data, out.len, &len));
    return sealwright_record_to_text(large.data, LARGE, out.data, out.len, &len);
}

static sealwright_status seal_open_and_reseal(sealwright_typed *typed, const sealwright_value *value, bytes record) {
    sealwright_value opened;
    size_t len;
    TRY(sealwright_typed_seal(typed, NULL, 0, value, out.data, out.len, &len));
    TRY(sealwright_typed_open(typed, NULL, 0, record.data, record.len, &opened, out.data, out.len, &len));
    return sealwright_typed_reseal(typed, NULL, 0, record.data, record.len, out.data, out.len, &len);
}

static sealwright_status deep_json(void) {
    return seal_open_and_reseal(documents, &document, sealed_document);
}

static sealwright_status long_lists(void) {
    size_t len;
    TRY(sealwright_index_of(list_index, &list, out.data, out.len, &len));
    return seal_open_and_reseal(lists, &list, sealed_list);
}

static sealwright_status many_typed_lookups(void) {
    const sealwright_value seven = {.type = SEALWRIGHT_VALUE_INT, .integer = 7};
    size_t each, len;
    return sealwright_typed_lookup_values(many_padded, NULL, 0, &seven, &each, out.data, out.len, &len);
}

static sealwright_status many_handles(void) {
    sealwright_tokens *made;
    sealwright_typed *typed;
    sealwright_index *index;
    for (int i = 0; i < 3000; i++)
        TRY(sealwright_index_new(keyring, "notes", "int", &index));
    TRY(sealwright_tokens_new(many_keys, long_text, &made));
    return sealwright_typed_randomized(many_keys, long_text, "int", 0, &typed);
}

void low_memory_for_tokens_and_values(void) {
    static sealwright_value elements[ELEMENTS];
    prepare();
    token = uninitialised(2 * LARGE), record_text = uninitialised(2 * LARGE);
    sealed_document = uninitialised(2 * LARGE), sealed_list = uninitialised(2 * LARGE);
    memset(large.data, '[', LARGE / 2);
    memset(large.data + LARGE / 2, ']', LARGE / 2);
    document = (sealwright_value){.type = SEALWRIGHT_VALUE_JSON, .data = large.data, .len = LARGE};
    for (size_t i = 0; i < ELEMENTS; i++)
        elements[i] = (sealwright_value){.type = SEALWRIGHT_VALUE_INT, .integer = 7};
    list = (sealwright_value){.type = SEALWRIGHT_VALUE_LIST, .elements = elements, .len = ELEMENTS};

    OK(sealwright_tokens_new(keyring, "notes", &tokens));
    OK(sealwright_typed_randomized(keyring, "notes", "json", 0, &documents));
    OK(sealwright_typed_randomized(keyring, "notes", "list[int]", 65536, &lists));
    OK(sealwright_typed_deterministic(many_keys, "notes", "int", 256, &many_padded));
    OK(sealwright_index_new(keyring, "notes", "list[int]", &list_index));
    OK(sealwright_tokens_issue(tokens, NULL, 0, large.data, LARGE, 86400, token.data, token.len, &token.len));
    OK(sealwright_record_to_text(large.data, LARGE, record_text.data, record_text.len, &record_text.len));
    OK(sealwright_typed_seal(documents, NULL, 0, &document, sealed_document.data, 2 * LARGE, &sealed_document.len));
    OK(sealwright_typed_seal(lists, NULL, 0, &list, sealed_list.data, 2 * LARGE, &sealed_list.len));
    SWEEP(issuing);
    SWEEP(opening_a_token);
    SWEEP(texts);
    SWEEP(deep_json);
    SWEEP(long_lists);
    SWEEP(many_typed_lookups);
    SWEEP(many_handles);
}

#define ROWS 2000
static sealwright_row values[ROWS], sealed_rows[ROWS];
static sealwright_row_result results[ROWS];
static size_t row_count;

/* Whatever was done before memory ran out must be taken back. */
static sealwright_status all_or_nothing(sealwright_status status, size_t len) {
    for (size_t i = 0; i < row_count; i++)
        CHECK(results[i].status == status && (results[i].data != NULL) == (status == SEALWRIGHT_OK));
    CHECK(status == SEALWRIGHT_OK || (len == 0 && out.data[0] == 0 && !memcmp(out.data, out.data + 1, out.len - 1)));
    return status;
}

static sealwright_status sealing_rows(void) {
    size_t len;
    sealwright_status status =
        sealwright_records_seal_batch(many_records, values, row_count, results, out.data, out.len, &len);
    return all_or_nothing(status, len);
}

static sealwright_status opening_rows(void) {
    size_t len;
    sealwright_status status =
        sealwright_records_open_batch(many_records, sealed_rows, row_count, results, out.data, out.len, &len);
    return all_or_nothing(status, len);
}

void low_memory_for_batches(void) {
    size_t len;
    prepare();
    memset(out.data, 0, out.len);
    /* The last row needs the most memory, when all others have been written. */
    for (size_t i = 0; i < ROWS; i++)
        values[i] = (sealwright_row){NULL, 0, large.data, i + 1 < ROWS ? 20 : LARGE};
    bytes column = uninitialised(2 * LARGE), lookups = uninitialised(4000 * 56);
    OK(sealwright_records_seal_batch(many_records, values, ROWS, results, column.data, column.len, &len));
    OK(sealwright_records_lookup_values(many_records, NULL, 0, large.data, 20, lookups.data, lookups.len, &len));
    /* Every other record is under a key of its own. */
    for (size_t i = 0; i < ROWS; i++)
        sealed_rows[i] = (sealwright_row){NULL, 0, i % 2 ? results[i].data : lookups.data + 56 * i, results[i].len};
    for (row_count = ROWS - 1; row_count <= ROWS; row_count++) {
        SWEEP(sealing_rows);
        SWEEP(opening_rows);
    }
}

static im_state *im_sender;

static sealwright_status im_starting(void) {
    im_state *state;
    sealwright_status status = im_init(&state, "im-aes128-gcm", TEXT("sixteen byte key"), 1024);
    CHECK((state != NULL) == (status == SEALWRIGHT_OK));
    return status;
}

/* A message that found no memory has used no nonce, so the next one is the stream's first. */
static sealwright_status im_sending(void) {
    uint8_t *wire;
    size_t len;
    sealwright_status status = im_encrypt(im_sender, large.data, LARGE, &wire, &len);
    CHECK((wire != NULL) == (status == SEALWRIGHT_OK) && (len != 0) == (status == SEALWRIGHT_OK));
    if (!wire && im_encrypt(im_sender, TEXT("x"), &wire, &len) == SEALWRIGHT_OK)
        CHECK(same(wire, len, sealed.data, sealed.len));
    return status;
}

void low_memory_for_im(void) {
    large = uninitialised(LARGE);
    memset(large.data, 'x', LARGE);
    SWEEP(im_starting);
    im_state *twin;
    OK(im_init(&twin, "im-aes128-gcm", TEXT("sixteen byte key"), 1024));
    OK(im_init(&im_sender, "im-aes128-gcm", TEXT("sixteen byte key"), 1024));
    OK(im_encrypt(twin, TEXT("x"), &sealed.data, &sealed.len));
    SWEEP(im_sending);
}

static sealwright_encryptor *encryptor;
static sealwright_decryptor *decryptor;

static sealwright_status round_trip(void) {
    TRY(sealwright_encrypt_file(encryptor, "large", "sealed", true));
    return sealwright_decrypt_file(decryptor, "sealed", "opened", true);
}

static sealwright_status opening(void) {
    return sealwright_decrypt_file(decryptor, "sealed", "opened", true);
}

static sealwright_status settings(void) {
    TRY(sealwright_encryptor_set_passphrase(encryptor, long_text));
    TRY(sealwright_encryptor_add_recipient(encryptor, (const char *)pq_recipient.data));
    TRY(sealwright_decryptor_add_identity(decryptor, rsa_key.data, rsa_key.len, "open sesame"));
    TRY(sealwright_encryptor_set_context(encryptor, large.data, LARGE));
    return sealwright_decryptor_add_keyring(decryptor, many_keys);
}

/* A stream that needs no memory. */
static size_t written, taken;

static ptrdiff_t write_out(void *unused, const uint8_t *data, size_t len) {
    (void)unused;
    CHECK(len <= out.len - written);
    memcpy(out.data + written, data, len);
    written += len;
    return (ptrdiff_t)len;
}

static ptrdiff_t read_out_at(void *unused, uint8_t *buffer, size_t len, uint64_t offset) {
    memory stream = {.held = {out.data, written}};
    (void)unused;
    return memory_read_at(&stream, buffer, len, offset);
}

static ptrdiff_t read_out(void *unused, uint8_t *buffer, size_t len) {
    ptrdiff_t count = read_out_at(unused, buffer, len, taken);
    taken += (size_t)count;
    return count;
}

static sealwright_status writing(void) {
    sealwright_writer *writer;
    written = 0;
    TRY(sealwright_writer_new(encryptor, write_out, NULL, &writer));
    sealwright_status status = sealwright_writer_write(writer, large.data, LARGE);
    if (status == SEALWRIGHT_OK)
        return sealwright_writer_finish(writer);
    CHECK(last_error_has("memory") && sealwright_writer_finish(writer) != SEALWRIGHT_OK);
    return status;
}

static sealwright_status reading(void) {
    sealwright_reader *reader;
    size_t len, total = 0;
    TRY(sealwright_reader_new(decryptor, read_out, NULL, &reader));
    do {
        TRY(sealwright_reader_read(reader, sealed.data, sealed.len, &len));
        total += len;
    } while (len > 0);
    CHECK(total == LARGE);
    return SEALWRIGHT_OK;
}

static sealwright_status seeking(void) {
    sealwright_seekable *seekable;
    size_t len;
    TRY(sealwright_seekable_new(decryptor, read_out_at, NULL, written, &seekable));
    return sealwright_seekable_read_at(seekable, 0, sealed.data, sealed.len, &len);
}

static void sweep_files(void) {
    SWEEP(round_trip);
    SWEEP(opening);
    SWEEP(writing);
    OK(writing());
    SWEEP(reading);
}

void low_memory_for_files(void) {
    prepare();
    OK(sealwright_encryptor_new(&encryptor));
    OK(sealwright_decryptor_new(&decryptor));
    SWEEP(settings);
    OK(sealwright_encryptor_add_keyring(encryptor, keyring));
    OK(sealwright_decryptor_add_keyring(decryptor, keyring));
    OK(sealwright_encryptor_set_threads(encryptor, 4));
    sweep_files();
    SWEEP(seeking);

    OK(sealwright_encryptor_set_armor(encryptor, true));
    OK(sealwright_encryptor_set_padding(encryptor, true));
    OK(sealwright_encryptor_add_recipient(encryptor, (const char *)pq_recipient.data));
    OK(sealwright_encryptor_set_context(encryptor, large.data, LARGE / 4));
    OK(sealwright_decryptor_set_context(decryptor, large.data, LARGE / 4));
    sweep_files();

    bytes identity = contents("samples/post-quantum.identity");
    OK(sealwright_decryptor_new(&decryptor));
    OK(sealwright_decryptor_add_identity(decryptor, identity.data, identity.len, NULL));
    OK(sealwright_decryptor_set_context(decryptor, large.data, LARGE / 4));
    SWEEP(opening);
}

static sealwright_status unlocking(void) {
    return sealwright_decryptor_add_identity(decryptor, locked_identity.data, locked_identity.len, "open sesame");
}

void low_memory_for_passphrases(void) {
    prepare();
    OK(sealwright_encryptor_new(&encryptor));
    OK(sealwright_decryptor_new(&decryptor));
    OK(sealwright_encryptor_set_passphrase(encryptor, "open sesame"));
    OK(sealwright_decryptor_set_passphrase(decryptor, "open sesame"));
    OK(sealwright_encryptor_set_passphrase_cost(encryptor, 1024, 1, 2));
    SWEEP(round_trip);
    SWEEP(opening);
    locked_identity = contents("locked.identity");
    SWEEP(unlocking);
}

static sealwright_status many_changed(void) {
    sealwright_keyring *made;
    size_t len;
    TRY(sealwright_keyring_change(many_keys, SEALWRIGHT_KEY_ADD, NULL, &made));
    return sealwright_keyring_ids(made, (char *)out.data, out.len, &len);
}

static sealwright_status many_changed_on_disk(void) {
    sealwright_keyring *made;
    return sealwright_keyring_change_file("many.keys", decryptor, SEALWRIGHT_KEY_ADD, NULL, &made);
}

static sealwright_status many_locked(void) {
    return sealwright_keyring_lock_file("many.keys", NULL, encryptor);
}

static sealwright_status many_loaded_locked(void) {
    sealwright_keyring *made;
    return sealwright_keyring_load_locked("many.keys", decryptor, &made);
}

static sealwright_status many_written_locked(void) {
    sealwright_keyring *made;
    TRY(sealwright_keyring_write_locked(many_keys, encryptor, write_out, NULL));
    TRY(sealwright_keyring_parse_locked(out.data, written, decryptor, &made));
    return sealwright_keyring_save_locked(many_keys, encryptor, "saved.keys");
}

static sealwright_status many_unlocked(void) {
    return sealwright_keyring_unlock_file("many.keys", decryptor);
}

static void use(pair keys) {
    encryptor = keys.encryptor, decryptor = keys.decryptor;
}

void low_memory_for_keyring_changes(void) {
    sealwright_keyring *changed;
    size_t len;
    prepare();
    SWEEP(many_changed);
    SWEEP(many_changed_on_disk);
    use(named_pair("age"));
    SWEEP(many_locked);
    SWEEP(many_changed_on_disk);
    SWEEP(many_loaded_locked);
    SWEEP(many_written_locked);
    SWEEP(many_unlocked);
    /* Only the calls that succeeded have added a key. */
    OK(sealwright_keyring_load("many.keys", &changed));
    FAILS(BUFFER, sealwright_keyring_ids(changed, NULL, 0, &len));
    CHECK(len == 4002 * SEALWRIGHT_KEY_ID_SIZE);
}

void low_memory_for_age_files(void) {
    prepare();
    use(named_pair("age"));
    OK(sealwright_encryptor_set_format(encryptor, SEALWRIGHT_FORMAT_AGE));
    sweep_files();
    SWEEP(seeking);
    OK(sealwright_encryptor_set_armor(encryptor, true));
    sweep_files();

    /* scrypt is to need more than a file does anyway. */
    use(passphrase_pair("open sesame"));
    OK(sealwright_encryptor_set_format(encryptor, SEALWRIGHT_FORMAT_AGE));
    OK(sealwright_encryptor_set_passphrase_cost(encryptor, 8192, 3, 4));
    SWEEP(round_trip);
    SWEEP(opening);
}

static service outside = {.mask = 0x55};

static ptrdiff_t agree(void *unused, const sealwright_prompt *prompt, uint8_t *answer, size_t capacity) {
    (void)unused, (void)prompt, (void)answer, (void)capacity;
    return 0;
}

static sealwright_status many_callbacks(void) {
    /* More than the library's own reserve could hold. */
    for (int i = 0; i < 3000; i++) {
        TRY(sealwright_decryptor_new(&decryptor));
        TRY(sealwright_decryptor_add_external(decryptor, "kms", service_convert, &outside));
        TRY(sealwright_decryptor_set_prompt(decryptor, agree, NULL));
    }
    return SEALWRIGHT_OK;
}

void low_memory_for_outside_keys_and_plugins(void) {
    prepare();
    SWEEP(many_callbacks);
    use(service_pair("kms", &outside));
    SWEEP(round_trip);
    SWEEP(opening);

    /* A plugin inherits the limit, so this one lifts it. */
    char here[1000], *search = malloc(strlen(getenv("PATH")) + sizeof here + 1);
    const char script[] = "#!/bin/sh\nulimit -Sv \"$(ulimit -Hv)\"\nPATH=${PATH#*:}\nexec age-plugin-toy \"$@\"\n";
    write_file("age-plugin-toy", (bytes){(uint8_t *)script, sizeof script - 1});
    CHECK(chmod("age-plugin-toy", 0700) == 0 && getcwd(here, sizeof here) && search);
    sprintf(search, "%s:%s", here, getenv("PATH"));
    CHECK(setenv("PATH", search, 1) == 0);
    use(named_pair("escape"));
    OK(sealwright_encryptor_set_prompt(encryptor, agree, NULL));
    SWEEP(round_trip);
    SWEEP(opening);
}

static sealwright_status inspecting(void) {
    size_t len;
    sealwright_status status = sealwright_inspect_file("sealed", NULL, 0, &len);
    return status == SEALWRIGHT_ERROR_BUFFER ? SEALWRIGHT_OK : status;
}

static sealwright_status rewriting(void) {
    size_t dropped;
    TRY(sealwright_rewrap_file(decryptor, encryptor, "sealed", &dropped));
    return sealwright_rekey_file(decryptor, encryptor, "sealed", &dropped);
}

static sealwright_status finding_no_key(void) {
    sealwright_status status = opening();
    return status == SEALWRIGHT_ERROR_REJECTED && last_error_has("no key fits") ? SEALWRIGHT_OK : status;
}

/* An age file for nobody, whose one stanza has many arguments and a long body. */
static void write_long_age_header(int arguments, int lines) {
    FILE *file = fopen("sealed", "w");
    CHECK(file && fputs("age-encryption.org/v1\n-> x", file) >= 0);
    while (arguments--)
        fputs(" x", file);
    while (lines--)
        fprintf(file, "\n%064d", 0);
    CHECK(fprintf(file, "\n\n--- %043d\n%032d", 0, 0) > 0 && fclose(file) == 0);
}

void low_memory_for_headers(void) {
    char name[256] = {0};
    prepare();
    use(keyring_pair(keyring));
    OK(sealwright_encrypt_file(encryptor, "large", "sealed", true));
    SWEEP(rewriting);

    /* As many slots as a file may have, with names that grow the most in JSON. */
    memset(name, 1, sizeof name - 1);
    outside.thread = pthread_self();
    for (int i = 1; i < 1024; i++) {
        name[0] = (char)('A' + i % 32), name[1] = (char)('A' + i / 32);
        OK(sealwright_encryptor_add_external(encryptor, name, service_convert, &outside));
    }
    OK(sealwright_encrypt_file(encryptor, "large", "sealed", true));
    SWEEP(inspecting);
    SWEEP(rewriting);
    CHECK(opens_to(decryptor, "sealed", "large"));

    use(named_pair("age"));
    for (int wordy = 0; wordy < 2; wordy++) {
        write_long_age_header(wordy ? 32000 : 1, wordy ? 1 : 50000);
        SWEEP(inspecting);
        SWEEP(finding_no_key);
    }
}

static sealwright_status choosing_signers(void) {
    size_t skipped;
    TRY(sealwright_encryptor_set_signing_key(encryptor, rsa_key.data, rsa_key.len, "open sesame", long_text));
    TRY(sealwright_encryptor_set_signing_key_file(encryptor, "signing/rsa", NULL, NULL));
    return sealwright_decryptor_add_signers_file(decryptor, "signers", &skipped);
}

static sealwright_status skipping_many_lines(void) {
    size_t skipped;
    return sealwright_decryptor_add_signers(decryptor, large.data, large.len, &skipped);
}

static sealwright_status signing_again(void) {
    size_t dropped;
    return sealwright_rekey_file(decryptor, encryptor, "sealed", &dropped);
}

void low_memory_for_signed_files(void) {
    prepare();
    use(keyring_pair(keyring));
    /* A reader copies the comment as the name, and a local time takes the system's zones. */
    bytes public = contents("signing/rsa.pub");
    FILE *list = fopen("signers", "w");
    CHECK(list && fprintf(list, "%.*s %s\n", (int)public.len - 1, (char *)public.data, long_text) > 0);
    CHECK(fprintf(list, "ada valid-after=\"20200101\" %s", (char *)public.data) > 0);
    CHECK(fclose(list) == 0);
    SWEEP(choosing_signers);
    OK(choosing_signers());
    sweep_files();
    SWEEP(seeking);
    SWEEP(signing_again);

    /* Just past a power of two, where a growing list has the most to spare. */
    memcpy(large.data, public.data, large.len = public.len);
    for (int i = 0; i <= 1 << 16; i++, large.len += 2)
        memcpy(large.data + large.len, "x\n", 2);
    SWEEP(skipping_many_lines);
}

static sealwright_status conversation(void) {
    sealwright_handshake *handshake;
    sealwright_channel *channel;
    sealwright_sealer *sealer;
    sealwright_opener *opener;
    const uint8_t *wire, *message;
    size_t len;

    /* The channel reads the handshake's hello, skips its own, and reads what the sealer wrote. */
    TRY(sealwright_handshake_new(keyring, SEALWRIGHT_INITIATOR, NULL, out.data, &handshake));
    written = SEALWRIGHT_HELLO_LEN;
    TRY(sealwright_channel_new(keyring, SEALWRIGHT_RESPONDER, NULL, read_out, write_out, NULL, &channel));
    TRY(sealwright_handshake_finish(handshake, out.data + taken, &sealer, &opener));
    TRY(sealwright_sealer_seal(sealer, large.data, LARGE, &wire, &len));
    written = taken = 0;
    write_out(NULL, wire, len);
    TRY(sealwright_channel_recv(channel, &message, &len));
    CHECK(same(message, len, large.data, LARGE));
    written = 0;
    return sealwright_channel_send(channel, message, len);
}

static sealwright_status long_contexts(void) {
    sealwright_handshake *handshake;
    sealwright_channel *channel;
    sealwright_sealer *sealer;
    sealwright_opener *opener;
    TRY(sealwright_handshake_new_with_context(keyring, SEALWRIGHT_INITIATOR, NULL, large.data, LARGE, out.data, &handshake));
    written = SEALWRIGHT_HELLO_LEN;
    TRY(sealwright_channel_new_with_context(keyring, SEALWRIGHT_RESPONDER, NULL, large.data, LARGE, read_out, write_out,
                                            NULL, &channel));
    return sealwright_handshake_finish(handshake, out.data + taken, &sealer, &opener);
}

void low_memory_for_channels(void) {
    prepare();
    SWEEP(conversation);
    SWEEP(long_contexts);
}

static sealwright_keyring *most_keys;
static sealwright_noise_initiator *initiator;
static sealwright_noise_responder *responder;
/* The blocking channel's peer, which runs inside its write callback. */
static struct {
    sealwright_noise_handshake *handshake;
    sealwright_sealer *sealer;
    sealwright_opener *opener;
    sealwright_status status;
} far;

static sealwright_status making_roles(void) {
    const sealwright_noise_options longest = {.chunk_len = 65536};
    TRY(sealwright_noise_initiator_new(most_keys, long_text, &longest, &initiator));
    return sealwright_noise_responder_new(most_keys, long_text, NULL, &responder);
}

static sealwright_status many_handshakes(void) {
    const uint8_t *wire;
    size_t used, len;
    /* More than the library's own reserve could hold. */
    for (int i = 0; i < 200; i++) {
        TRY(sealwright_noise_initiator_start(initiator, &wire, &len, &far.handshake));
        TRY(sealwright_noise_responder_start(responder, &far.handshake));
        TRY(sealwright_noise_handshake_feed(far.handshake, wire, len, &used, &wire, &len, &far.sealer, &far.opener));
    }
    return SEALWRIGHT_OK;
}

static ptrdiff_t write_far(void *unused, const uint8_t *data, size_t len) {
    const uint8_t *wire;
    size_t used, wire_len;
    if (far.sealer)
        return (ptrdiff_t)len;
    far.status = sealwright_noise_handshake_feed(far.handshake, data, len, &used, &wire, &wire_len, &far.sealer, &far.opener);
    if (far.status)
        return -1;
    write_out(unused, wire, wire_len);
    return (ptrdiff_t)used;
}

static ptrdiff_t never_wait(void *unused, int timeout_ms) {
    (void)unused, (void)timeout_ms;
    return 1;
}

static sealwright_status talk_to_far(sealwright_status started, sealwright_channel *channel) {
    const uint8_t *wire, *message;
    size_t len;
    CHECK(!channel == (started != SEALWRIGHT_OK));
    TRY(far.status);
    TRY(started);
    TRY(sealwright_channel_keep_alive(channel));
    TRY(sealwright_sealer_filler(far.sealer, &wire, &len));
    write_out(NULL, wire, len);
    TRY(sealwright_sealer_seal(far.sealer, large.data, LARGE, &wire, &len));
    write_out(NULL, wire, len);
    TRY(sealwright_channel_recv(channel, &message, &len));
    CHECK(same(message, len, large.data, LARGE));
    return SEALWRIGHT_OK;
}

static sealwright_status connecting(void) {
    sealwright_channel *channel;
    TRY(sealwright_noise_responder_start(responder, &far.handshake));
    sealwright_status status = sealwright_channel_connect(initiator, read_out, write_far, never_wait, NULL, &channel);
    return talk_to_far(status, channel);
}

static sealwright_status accepting(void) {
    sealwright_channel *channel;
    const uint8_t *wire;
    size_t len;
    TRY(sealwright_noise_initiator_start(initiator, &wire, &len, &far.handshake));
    write_out(NULL, wire, len);
    sealwright_status status = sealwright_channel_accept(responder, read_out, write_far, never_wait, NULL, &channel);
    return talk_to_far(status, channel);
}

void low_memory_for_noise(void) {
    prepare();
    OK(sealwright_keyring_parse(many_text.data, many_text.len / 4000 * 1024, &most_keys));
    SWEEP(making_roles);
    OK(making_roles());
    SWEEP(many_handshakes);
    SWEEP(connecting);
    SWEEP(accepting);
}
