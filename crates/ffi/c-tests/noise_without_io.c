/* Noise channels whose bytes the test carries. */
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "noise.h"

static sealwright_keyring *keyring;
static peer client, server;

static void part(void) {
    free_peer(&client), free_peer(&server);
}

static void meet(const sealwright_noise_options *clients, const sealwright_noise_options *servers) {
    part();
    keyring = keyring ? keyring : new_keyring();
    client = dialling(keyring, SERVICE, clients), server = listening(keyring, SERVICE, servers);
}

static void trickle(peer *from, peer *to) {
    size_t used;
    for (; unsent(from); from->out.position++) {
        CHECK(!to->sealer);
        OK(feed(to, from->out.held.data + from->out.position, 1, &used));
    }
}

static size_t send_filler(peer *end) {
    const uint8_t *wire;
    size_t len;
    OK(sealwright_sealer_filler(end->sealer, &wire, &len));
    queue(end, wire, len);
    return len;
}

void noise_without_io(void) {
    const uint8_t *wire;
    size_t len;

    meet(NULL, OPTIONS(0));
    trickle(&client, &server);
    CHECK(unsent(&server) == SECOND_LEN && !server.sealer);
    trickle(&server, &client);
    CHECK(unsent(&client) == DEFAULT_CHUNK);
    /* A message that arrives with the confirm is left for the opener. */
    say(&client, TEXT("ping"));
    OK(deliver(&client, &server));
    CHECK(unsent(&client) == DEFAULT_CHUNK && hears(&client, &server, TEXT("ping")));
    FAILS(STATE, feed(&client, TEXT("more"), &len));
    FAILS(STATE, sealwright_noise_handshake_cut(server.handshake));

    say(&server, NULL, 0);
    CHECK(hears(&server, &client, NULL, 0));
    OK(sealwright_sealer_close(server.sealer, &wire, &len));
    queue(&server, wire, len);
    CHECK(!hears(&server, &client, NULL, 0));
    OK(sealwright_opener_finish(client.opener));
    FAILS(TRUNCATED, sealwright_opener_finish(server.opener));
    part();
}

/* The responder must refuse without a word, and for good. */
static void is_refused(const char *cause) {
    FAILS(REJECTED, deliver(&client, &server));
    CHECK(last_error_has(cause));
    FAILS(REJECTED, deliver(&client, &server));
    FAILS(REJECTED, sealwright_noise_handshake_cut(server.handshake));
    CHECK(last_error_has(cause) && unsent(&server) == 0);
    FAILS(REJECTED, sealwright_noise_handshake_cut(client.handshake));
    CHECK(last_error_has("ended the handshake"));
    part();
}

void noise_needs_the_key_and_the_service(void) {
    sealwright_keyring *ours = new_keyring(), *theirs = new_keyring();
    client = dialling(theirs, SERVICE, NULL), server = listening(ours, SERVICE, NULL);
    is_refused("another key or service");
    client = dialling(ours, "echo@host2", NULL), server = listening(ours, SERVICE, NULL);
    is_refused("another key or service");
    sealwright_keyring_free(ours), sealwright_keyring_free(theirs);
}

void noise_choices_and_what_is_allowed(void) {
    const uint32_t ciphers[] = {0, SEALWRIGHT_CIPHER_AES256_GCM, SEALWRIGHT_CIPHER_CHACHA_POLY};
    for (int asked = 0; asked < 3; asked++) {
        for (int allowed = 1; allowed < 3; allowed++) {
            meet(OPTIONS(.cipher = ciphers[asked]),
                 OPTIONS(.allowed_ciphers = &ciphers[allowed], .allowed_cipher_count = 1));
            if ((asked ? asked : 1) == allowed)
                OK(shake(&client, &server));
            else
                is_refused("not allowed");
        }
    }

    const struct { size_t asked, min, max; bool allowed; } cases[] = {
        {3, 0, 100, true}, {100, 0, 100, true}, {101, 0, 100, false},
        {99, 100, 0, false}, {100, 100, 100, true}, {65536, 100, 0, true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        meet(OPTIONS(.chunk_len = cases[i].asked), OPTIONS(.min_chunk_len = cases[i].min, .max_chunk_len = cases[i].max));
        if (!cases[i].allowed) {
            is_refused("not allowed");
            continue;
        }
        OK(shake(&client, &server));
        CHECK(say(&server, TEXT("x")) == cases[i].asked + SEALWRIGHT_CHUNK_OVERHEAD);
        CHECK(hears(&server, &client, TEXT("x")));
    }
    part();
}

void noise_keys_change_in_stages(void) {
    /* The old key alone; the new one added; promoted; and alone. */
    sealwright_keyring *stages[4] = {new_keyring()};
    char ids[2][SEALWRIGHT_KEY_ID_SIZE];
    size_t len;
    OK(sealwright_keyring_change(stages[0], SEALWRIGHT_KEY_ADD, NULL, &stages[1]));
    OK(sealwright_keyring_ids(stages[1], (char *)ids, sizeof ids, &len));
    OK(sealwright_keyring_change(stages[1], SEALWRIGHT_KEY_PROMOTE, ids[1], &stages[2]));
    OK(sealwright_keyring_change(stages[2], SEALWRIGHT_KEY_RETIRE, ids[0], &stages[3]));

    for (int i = 0; i < 4; i++) {
        for (int r = 0; r < 4; r++) {
            bool uses_new = i >= 2;
            client = dialling(stages[i], SERVICE, NULL), server = listening(stages[r], SERVICE, NULL);
            if (r == (uses_new ? 0 : 3)) {
                is_refused("another key");
                continue;
            }
            OK(shake(&client, &server));
            CHECK(strcmp(sealwright_opener_key_id(server.opener), ids[uses_new]) == 0);
            CHECK(strcmp(sealwright_opener_key_id(client.opener), ids[uses_new]) == 0);
            part();
        }
    }
    for (int i = 0; i < 4; i++)
        sealwright_keyring_free(stages[i]);
}

void a_replayed_noise_handshake_opens_nothing(void) {
    meet(NULL, NULL);
    OK(shake(&client, &server));
    peer second_server = listening(keyring, SERVICE, NULL), second_client = dialling(keyring, SERVICE, NULL);
    size_t used;

    OK(feed(&second_server, client.out.held.data, FIRST_LEN, &used));
    CHECK(!second_server.sealer);
    FAILS(REJECTED, feed(&second_server, client.out.held.data + FIRST_LEN, DEFAULT_CHUNK, &used));
    FAILS(REJECTED, feed(&second_client, server.out.held.data, SECOND_LEN, &used));
    free_peer(&second_server), free_peer(&second_client);
    part();
}

/* Stops before the first message, the second or the confirm is delivered, and gives its sender. */
static peer *stop_at(int step) {
    meet(NULL, NULL);
    if (step > 0)
        OK(deliver(&client, &server));
    if (step > 1)
        OK(deliver(&server, &client));
    return step == 1 ? &server : &client;
}

void a_damaged_or_cut_noise_handshake(void) {
    static const uint8_t garbage[5000] = "GET / HTTP/1.1\r\n";
    size_t used;
    for (int step = 0; step < 3; step++) {
        peer *from, *to = step == 1 ? &client : &server;
        for (size_t third = 0; third < 3; third++) {
            from = stop_at(step);
            from->out.held.data[from->out.position + (unsent(from) - 1) * third / 2] ^= 1;
            FAILS(REJECTED, deliver(from, to));
        }
        from = stop_at(step);
        FAILS(REJECTED, feed(to, garbage, sizeof garbage, &used));
        FAILS(REJECTED, deliver(from, to));

        from = stop_at(step);
        OK(feed(to, from->out.held.data + from->out.position, unsent(from) - 1, &used));
        from->out.position += used;
        FAILS(TRUNCATED, sealwright_noise_handshake_cut(to->handshake));
        FAILS(TRUNCATED, deliver(from, to));
    }
    part();
}

void a_noise_handshake_runs_out_of_time(void) {
    size_t used;
    meet(NULL, OPTIONS(.handshake_timeout_ms = UINT64_MAX));
    int left = sealwright_noise_handshake_time_left_ms(client.handshake);
    CHECK(left >= 0 && left <= 10000);
    CHECK(sealwright_noise_handshake_time_left_ms(server.handshake) == -1);
    meet(OPTIONS(.handshake_timeout_ms = UINT64_MAX - 1), NULL);
    CHECK(sealwright_noise_handshake_time_left_ms(client.handshake) == INT32_MAX);

    meet(OPTIONS(.handshake_timeout_ms = 20), OPTIONS(.handshake_timeout_ms = 20));
    while ((left = sealwright_noise_handshake_time_left_ms(server.handshake)))
        poll(NULL, 0, left);
    FAILS(IO, deliver(&client, &server));
    CHECK(last_error_has("too long") && unsent(&server) == 0);
    FAILS(IO, feed(&client, NULL, 0, &used));
    FAILS(IO, sealwright_noise_handshake_cut(client.handshake));
    part();
}

void each_noise_side_has_its_own_cap(void) {
    const uint8_t *wire;
    size_t len;
    meet(OPTIONS(.max_message_len = 4), NULL);
    OK(shake(&client, &server));
    CHECK(sealwright_sealer_max_message_len(server.sealer) == 4);
    CHECK(sealwright_sealer_max_message_len(client.sealer) == 1 << 20);
    FAILS(TOO_LONG, sealwright_sealer_seal(server.sealer, TEXT("fives"), &wire, &len));
    say(&server, TEXT("four")), say(&client, TEXT("more than four"));
    CHECK(hears(&server, &client, TEXT("four")) && hears(&client, &server, TEXT("more than four")));
    part();
}

void noise_filler_and_rekeys(void) {
    const uint8_t *wire;
    size_t len;

    /* The confirm counts as a chunk. */
    meet(OPTIONS(.rekey_interval = 3 * DEFAULT_CHUNK), OPTIONS(.rekey_period_ms = 1));
    OK(shake(&client, &server));
    CHECK(send_filler(&client) == DEFAULT_CHUNK && say(&client, TEXT("old")) == DEFAULT_CHUNK);
    CHECK(send_filler(&client) == 2 * DEFAULT_CHUNK && say(&client, TEXT("new")) == DEFAULT_CHUNK);
    CHECK(hears(&client, &server, TEXT("old")) && hears(&client, &server, TEXT("new")));

    for (int i = 0; i < 2; i++) {
        poll(NULL, 0, 2);
        CHECK(send_filler(&server) == 2 * DEFAULT_CHUNK);
        CHECK(!hears(&server, &client, NULL, 0) && unsent(&server) == 0);
    }
    say(&server, TEXT("aged"));
    CHECK(hears(&server, &client, TEXT("aged")));

    OK(sealwright_sealer_close(server.sealer, &wire, &len));
    FAILS(STATE, sealwright_sealer_filler(server.sealer, &wire, &len));
    part();
}

static void in_a_child(void (*work)(void)) {
    int ending;
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        work(), _exit(0);
    CHECK(waitpid(child, &ending, 0) == child && ending == 0);
}

static void both_go_on(void) {
    OK(shake(&client, &server));
    say(&server, TEXT("pong"));
    CHECK(hears(&server, &client, TEXT("pong")));
}

static void a_waiting_responder_goes_on(void) {
    free_peer(&client);
    client = dialling(keyring, SERVICE, NULL);
    both_go_on();
}

static void the_initiator_cannot_confirm(void) {
    FAILS(STATE, deliver(&server, &client));
    CHECK(last_error_has("forked") && unsent(&client) == 0);
}

static void the_responder_cannot_send(void) {
    const uint8_t *wire;
    size_t len;
    OK(deliver(&client, &server));
    FAILS(STATE, sealwright_sealer_seal(server.sealer, TEXT("pong"), &wire, &len));
    FAILS(STATE, sealwright_sealer_filler(server.sealer, &wire, &len));
}

void a_fork_cannot_repeat_a_noise_nonce(void) {
    meet(NULL, NULL);
    in_a_child(a_waiting_responder_goes_on);
    OK(deliver(&client, &server));
    in_a_child(the_initiator_cannot_confirm);
    OK(deliver(&server, &client));
    in_a_child(the_responder_cannot_send);
    OK(deliver(&client, &server));
    say(&server, TEXT("pong"));
    CHECK(hears(&server, &client, TEXT("pong")));
    part();
}
