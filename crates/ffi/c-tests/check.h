/* What the C tests share. */
#ifndef CHECK_H
#define CHECK_H

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <sealwright.h>

/* Ends the present test, which runs in a process of its own, unless the condition holds. */
#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == SEALWRIGHT_OK)
#define FAILS(error, call) CHECK((call) == SEALWRIGHT_ERROR_##error)
/* A string literal as a pointer and a length. */
#define TEXT(literal) (const uint8_t *)(literal), sizeof(literal) - 1
#define PLAIN "samples/plain.txt"

void check(bool holds, const char *condition, const char *file, int line);
bool same(const uint8_t *a, size_t a_len, const uint8_t *b, size_t b_len);
bool last_error_has(const char *words);
sealwright_keyring *new_keyring(void);

typedef struct {
    uint8_t *data;
    size_t len;
} bytes;

/* Both allocate exactly the length, so that valgrind sees any access past it. */
bytes uninitialised(size_t len);
bytes read_hex(FILE *file);
/* The same field as a string, to be freed. */
char *read_string(FILE *file);
/* Reads a vector's name, prints it for the log of a failure, and gives the status that it expects. */
sealwright_status start_vector(FILE *file);

/* A file's bytes, and a NUL beyond their length. */
bytes contents(const char *path);
void write_file(const char *path, bytes data);

/* Whether `secret` still lies at `place`, which may have been freed. */
bool is_left_at(const void *place, const uint8_t *secret, size_t len);

/* A stream in memory for the callbacks. It moves at most 1,000 bytes a call. */
typedef struct {
    bytes held;
    size_t position;
    /* If not 0, what the next callback returns instead of working. */
    ptrdiff_t fault;
} memory;

ptrdiff_t memory_write(void *stream, const uint8_t *data, size_t len);
ptrdiff_t memory_read(void *stream, uint8_t *buffer, size_t len);
ptrdiff_t memory_read_at(void *stream, uint8_t *buffer, size_t len, uint64_t offset);

/* An outside key, which protects nothing: it encrypts and decrypts by one mask. */
typedef struct {
    uint8_t mask;
    int calls;
    /* If not 0, what the next callback returns after it has worked. */
    ptrdiff_t fault;
    /* The only thread on which it may be called. */
    pthread_t thread;
} service;

ptrdiff_t service_convert(void *user, const uint8_t *input, size_t input_len, uint8_t *out, size_t out_capacity);

/* An encryptor for one reader, and that reader's decryptor. */
typedef struct {
    sealwright_encryptor *encryptor;
    sealwright_decryptor *decryptor;
} pair;

sealwright_encryptor *new_encryptor(void);
sealwright_decryptor *new_decryptor(void);
pair keyring_pair(const sealwright_keyring *keyring);
pair passphrase_pair(const char *passphrase);
pair file_pair(const char *recipient_path, const char *identity_path);
/* From the files NAME.recipient and NAME.identity. */
pair named_pair(const char *name);
pair service_pair(const char *name, service *outside);
void free_pair(pair both);

bool file_is(const char *path, bytes expected);
bool file_has(const char *path, const char *text);
/* Whether the file opens. If it does, it must hold what the file at `plain_path` does. */
bool opens_to(const sealwright_decryptor *decryptor, const char *path, const char *plain_path);

#define TESTS(T) \
    T(null_pointers) T(overlapping_pointers) T(short_buffers) T(error_messages) \
    T(misplaced_results) T(keys_stay_out_of_messages) T(a_saved_keyring_is_spared) \
    T(flex_vectors) T(flex_configurations) T(flex_short_tags) \
    T(keyrings) T(record_kinds) T(record_rotation) \
    T(token_vectors) T(record_text_vectors) T(a_tokens_life) T(tokens_through_a_rotation) T(bad_token_arguments) \
    T(the_longest_texts) T(typed_vectors) T(typed_records_through_a_rotation) T(an_opened_list_fits_any_buffer) \
    T(a_failed_typed_open_leaves_nothing) T(bad_values) T(bad_typed_arguments) T(low_memory_for_tokens_and_values) \
    T(batches_agree_with_single_calls) T(a_rejected_row_fails_alone) T(batches_under_mixed_keys) \
    T(empty_batches_and_values) T(short_batch_buffers) T(bad_batch_arguments) T(overflowing_batches) \
    T(sample_files) T(whole_files) T(file_outputs) T(passphrases_and_recipients) \
    T(file_streams) T(failing_callbacks) \
    T(channel_without_io) T(channel_cut_or_reflected) T(blocking_channel) \
    T(channel_contexts) T(a_plain_channel_has_a_key_and_a_cap_but_no_filler) T(aes256_gcm) \
    T(noise_without_io) T(noise_needs_the_key_and_the_service) T(noise_choices_and_what_is_allowed) \
    T(noise_keys_change_in_stages) T(a_replayed_noise_handshake_opens_nothing) T(a_damaged_or_cut_noise_handshake) \
    T(a_noise_handshake_runs_out_of_time) T(each_noise_side_has_its_own_cap) T(noise_filler_and_rekeys) \
    T(a_fork_cannot_repeat_a_noise_nonce) T(bad_noise_settings) T(a_responder_takes_1024_keys) \
    T(a_bad_argument_spares_a_noise_handshake) T(null_noise_handles) T(a_blocking_noise_channel) \
    T(each_callback_of_a_noise_handshake_fails) T(neither_signals_nor_a_trickle_prolong_a_noise_handshake) \
    T(a_failed_keep_alive_loses_nothing) T(threads_share_noise_roles) T(forks_share_noise_roles) \
    T(a_silent_peer_cannot_hold_a_noise_handshake) T(low_memory_for_noise) \
    T(intermac_vectors) T(intermac_counters) T(intermac_limits) \
    T(im_vectors) T(im_agrees_with_hazmat) T(im_damage_is_permanent) T(im_keeps_one_direction) \
    T(im_bad_arguments) T(im_longest_message) T(low_memory_for_im) T(low_memory_for_batches) \
    T(a_signal_in_every_callback) T(a_cancelled_read_skips_nothing) T(an_input_that_shrinks) \
    T(a_file_that_lacks_a_piece_is_never_finished) T(a_missing_key_is_named) \
    T(a_long_path_keeps_its_cause) T(calls_while_ending) T(every_kind_of_recipient) \
    T(an_upload_arrives_though_the_receiver_closed_first) T(a_peer_that_leaves_is_an_error) \
    T(low_memory_for_keys_and_records) T(low_memory_for_files) T(low_memory_for_passphrases) \
    T(low_memory_for_channels) T(a_passphrase_loses_its_line_end) \
    T(a_keys_life) T(key_ids) T(every_kind_of_lock) T(refused_locks_change_nothing) \
    T(outside_keys) T(failing_outside_keys) T(a_stream_outlives_its_outside_key) T(file_keys_are_wiped) \
    T(plugins_and_their_prompts) T(failing_prompts) T(a_plugin_that_dies) \
    T(reading_age_files) T(writing_age_files) T(every_reader_of_age_files) T(age_passphrases) \
    T(inspection) T(rewrapping_and_rekeying) \
    T(low_memory_for_keyring_changes) T(low_memory_for_age_files) T(low_memory_for_outside_keys_and_plugins) \
    T(low_memory_for_headers) \
    T(every_kind_of_signing_key) T(signing_from_memory) T(only_trusted_files_open) \
    T(unusable_signing_keys_and_lists) T(age_files_and_locks_are_never_signed) T(rewriting_signed_files) \
    T(signing_through_an_agent) T(low_memory_for_signed_files)

#define DECLARE(name) void name(void);
TESTS(DECLARE)

#endif
