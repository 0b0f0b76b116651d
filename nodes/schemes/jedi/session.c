#include "jedi/session.h"

#include <blst.h>
#include <string.h>

#define NONCES (1u << 8 * JEDI_COUNTER_BYTES)

static uint32_t last_link(const jedi_session *session) {
    return session->schedule.intervals - 1 + JEDI_DISCLOSURE_LAG;
}

static uint32_t checkpoint_spacing(const jedi_session *session) {
    return last_link(session) / JEDI_CHECKPOINTS + 1;
}

void jedi_chain_descend(uint8_t link[JEDI_LINK_BYTES], const uint8_t id[JEDI_SESSION_ID_BYTES], uint32_t from,
                        uint32_t to) {
    /* With the id and the number in each hash, a guess serves against one link only. */
    uint8_t input[1 + JEDI_SESSION_ID_BYTES + 2 + JEDI_LINK_BYTES] = {JEDI_FOR_LINK}, digest[JEDI_HASH_BYTES];
    uint8_t *number = jedi_put_bytes(input + 1, id, JEDI_SESSION_ID_BYTES);
    for (; from > to; from--) {
        jedi_put_bytes(jedi_put_number(number, from, 2), link, JEDI_LINK_BYTES);
        blst_sha256(digest, input, sizeof input);
        memcpy(link, digest, JEDI_LINK_BYTES);
    }
    jedi_wipe(input, sizeof input);
    jedi_wipe(digest, sizeof digest);
}

static void find_link(uint8_t link[JEDI_LINK_BYTES], const jedi_session *session, uint32_t number) {
    uint32_t checkpoint = (last_link(session) - number) / checkpoint_spacing(session);
    memcpy(link, session->checkpoints[checkpoint], JEDI_LINK_BYTES);
    jedi_chain_descend(link, session->id, last_link(session) - checkpoint * checkpoint_spacing(session),
                       number);
}

void jedi_session_begin(jedi_session *session, const jedi_schedule *schedule, jedi_random *random,
                        uint8_t anchor[JEDI_LINK_BYTES]) {
    *session = (jedi_session){.schedule = *schedule};
    jedi_draw(random, session->id, sizeof session->id);
    if (schedule->intervals == 0) {
        return;
    }
    uint32_t spacing = checkpoint_spacing(session);
    uint8_t (*link)[JEDI_LINK_BYTES] = session->checkpoints;
    jedi_draw(random, *link, JEDI_LINK_BYTES);
    for (uint32_t number = last_link(session); number >= spacing; number -= spacing, link++) {
        memcpy(link[1], link[0], JEDI_LINK_BYTES);
        jedi_chain_descend(link[1], session->id, number, number - spacing);
    }
    find_link(anchor, session, 0);
}

void jedi_session_set_key(jedi_session *session, jedi_hash_use use, const uint8_t secret[JEDI_AES_KEY_BYTES],
                          const uint8_t *context, size_t size) {
    jedi_hash(session->key, sizeof session->key, use, secret, JEDI_AES_KEY_BYTES, context, size);
    session->nonces_left = NONCES;
}

void jedi_session_from_shared_key(jedi_session *session, const uint8_t shared_key[JEDI_AES_KEY_BYTES],
                                  const uint8_t entropy[JEDI_ENTROPY_BYTES], uint32_t boot_count) {
    uint8_t boot[4];
    jedi_put_number(boot, boot_count, sizeof boot);
    *session = (jedi_session){0};
    jedi_hash(session->id, sizeof session->id, JEDI_FOR_SEED, entropy, JEDI_ENTROPY_BYTES, boot, sizeof boot);
    jedi_session_set_key(session, JEDI_FOR_SHARED_KEY, shared_key, session->id, sizeof session->id);
}

static uint64_t interval_at(const jedi_schedule *schedule, uint64_t now_ms) {
    return now_ms > schedule->start_ms ? (now_ms - schedule->start_ms) / schedule->interval_ms : 0;
}

static uint8_t *put_header(uint8_t *out, jedi_message_kind kind, const jedi_session *session) {
    return jedi_put_bytes(jedi_put_number(out, kind, 1), session->id, sizeof session->id);
}

static uint8_t *put_authenticator(uint8_t *next, const uint8_t *message, const jedi_session *session,
                                  uint32_t interval) {
    uint8_t secret_link[JEDI_LINK_BYTES];
    find_link(secret_link, session, interval + JEDI_DISCLOSURE_LAG);
    uint8_t *disclosed = jedi_put_number(next, interval, 2);
    next = jedi_put_bytes(disclosed, secret_link, sizeof secret_link);
    jedi_chain_descend(disclosed, session->id, interval + JEDI_DISCLOSURE_LAG, interval);
    jedi_hash(next, JEDI_TAG_BYTES, JEDI_FOR_MAC, secret_link, sizeof secret_link, message,
              (size_t)(next - message));
    jedi_wipe(secret_link, sizeof secret_link);
    return next + JEDI_TAG_BYTES;
}

jedi_status jedi_seal(jedi_session *session, jedi_ccm *ccm, uint64_t now_ms, const uint8_t *reading,
                      size_t size, uint8_t *out, size_t *out_size) {
    bool is_signed = session->schedule.intervals > 0;
    uint64_t interval = is_signed ? interval_at(&session->schedule, now_ms) : 0;
    if (size > JEDI_MAX_READING_BYTES) {
        return JEDI_NO_ROOM;
    }
    if (session->nonces_left == 0 || (is_signed && interval >= session->schedule.intervals)) {
        return JEDI_EXHAUSTED;
    }
    uint8_t *next = put_header(out, is_signed ? JEDI_SIGNED_READING : JEDI_READING, session);
    next = jedi_put_number(next, NONCES - session->nonces_left--, JEDI_COUNTER_BYTES);
    uint8_t nonce[JEDI_NONCE_BYTES] = {0}; /* the whole header, so the tag covers that too */
    memcpy(nonce, out, (size_t)(next - out));
    ccm(next, session->key, nonce, reading, size);
    next += size + JEDI_TAG_BYTES;
    if (is_signed) {
        next = put_authenticator(next, out, session, (uint32_t)interval);
    }
    *out_size = (size_t)(next - out);
    return JEDI_OK;
}

jedi_status jedi_disclose(const jedi_session *session, uint64_t now_ms, uint8_t out[JEDI_DISCLOSURE_BYTES]) {
    if (session->schedule.intervals == 0) {
        return JEDI_EXHAUSTED;
    }
    uint64_t interval = interval_at(&session->schedule, now_ms);
    uint32_t number = interval < last_link(session) ? (uint32_t)interval : last_link(session);
    find_link(jedi_put_number(put_header(out, JEDI_DISCLOSURE, session), number, 2), session, number);
    return JEDI_OK;
}
