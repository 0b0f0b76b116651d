/* DTLS under a flow's datagrams. A client's socket has one session, and a server's has one for each flow. */
#include <string.h>

#include "trace/messages.h"
#include "workloads/core/sockets.h"
#include "workloads/core/source.h"
#include "workloads/core/transport.h"
#include "workloads/secure/session.h"

/* Of a datagram's first record: RFC 6347, 4.1 and 4.2.2. */
#define EPOCH_AT 3
#define SEQUENCE_AT 5
#define SEQUENCE_BYTES 6
#define CONTENT_AT 13
#define RANDOM_AT (CONTENT_AT + 12 + 2)
#define RANDOM_BYTES 32

#define MOST_UNANSWERED 5 /* all the transmissions of one CoAP request */

typedef struct socket {
    net_udp_t *udp;
    uint16_t port;
    net_receiver_t receive;
    void *context;
    struct dtls *sessions;
    struct socket *next;
} socket_t;

typedef struct dtls {
    session_t session;
    socket_t *socket;
    net_peer_t peer;
    bool replies;            /* how the next datagram goes */
    node_timer_t *when_sent; /* of that one */
    struct dtls *next;

    /* Of a client */
    bool is_resting;
    node_timer_t *when_open;
    unsigned unanswered;
    uint64_t unanswered_since_us;

    /* Of a server */
    bool awaits_cookie;
    uint8_t client_random[RANDOM_BYTES];
    uint64_t active_us;
    node_timer_t flight_sent;

    socket_t first_socket; /* if it is the one that opened the port */
} dtls_t;

static socket_t *sockets;
static dtls_t *receiving;

static bool is_same(const net_peer_t *a, const net_peer_t *b) {
    return !memcmp(a, b, sizeof *a);
}

static bool starts_plain(const uint8_t *bytes, uint8_t type) {
    return bytes[0] == type && !bytes[EPOCH_AT] && !bytes[EPOCH_AT + 1];
}

static bool is_for(const dtls_t *dtls, const net_peer_t *peer) {
    return peer->port == PLAN(dtls->session.flow)->port;
}

static void transmit(session_t *session, const uint8_t *bytes, size_t count) {
    dtls_t *dtls = (dtls_t *)session;
    trace_observe(session->flow, bytes[0] != MBEDTLS_SSL_MSG_APPLICATION_DATA, 0, saw_datagram_come);
    if (dtls->replies) {
        net_udp_reply(bytes, count);
    } else {
        bool ends_handshake = !session->is_client && session->state == SESSION_SHAKING;
        net_udp_send(dtls->socket->udp, &dtls->peer, bytes, count,
                     ends_handshake ? &dtls->flight_sent : dtls->when_sent);
    }
}

static void on_flight_sent(void *session) {
    session_report_handshake(session);
}

static void resume_source(dtls_t *dtls) {
    if (PLAN(dtls->session.flow)->is_source) {
        source_resume(dtls->session.flow);
    }
}

static void give_up(dtls_t *dtls) {
    session_forget(&dtls->session);
    if ((dtls->is_resting = dtls->session.is_client)) {
        timers_start(&dtls->session.timer, platform_now_us() + SESSION_FIRST_TIMEOUT_MS * 1000);
    }
}

static void on_open(dtls_t *dtls) {
    session_report_handshake(&dtls->session);
    dtls->unanswered = 0;
    if (dtls->when_open) {
        timers_start(dtls->when_open, 0);
        dtls->when_open = NULL;
    }
    resume_source(dtls);
}

static void shake(dtls_t *dtls) {
    session_t *session = &dtls->session;
    int result = session_shake(session);
    dtls->awaits_cookie = result == MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED;
    if (dtls->awaits_cookie) {
        session_await_hello(session, &dtls->peer);
        session_expect(session, platform_now_us() + 2 * SESSION_FIRST_TIMEOUT_MS * 1000);
    } else if (result == MBEDTLS_ERR_SSL_WANT_READ) {
        session_expect(session, PLATFORM_NEVER);
    } else if (result) {
        give_up(dtls);
    } else if (session->is_client) {
        on_open(dtls);
    }
}

static void connect_to_peer(dtls_t *dtls) {
    dtls->peer = flows_peer(dtls->session.flow, dtls->peer.port);
    dtls->is_resting = false;
    session_begin(&dtls->session);
    shake(dtls);
}

static void on_timer(void *context) {
    dtls_t *dtls = context;
    if (dtls->session.state == SESSION_SHAKING) {
        shake(dtls);
    } else if (dtls->is_resting && dtls->when_open) {
        connect_to_peer(dtls);
    } else if (dtls->is_resting) {
        dtls->is_resting = false;
        resume_source(dtls);
    }
}

/* Another server than ours says nothing when it has lost the session. */
static bool has_gone_silent(const dtls_t *dtls) {
    return dtls->session.state == SESSION_OPEN && dtls->unanswered >= MOST_UNANSWERED &&
           platform_now_us() - dtls->unanswered_since_us >
               session_patience_ms(&dtls->session) * (uint64_t)1000;
}

static bool is_ready(dtls_t *dtls, node_timer_t *when_ready) {
    session_t *session = &dtls->session;
    if (!session->is_client) {
        return true;
    }
    net_peer_t wanted = flows_peer(session->flow, dtls->peer.port);
    if ((session->state == SESSION_NONE && !dtls->is_resting) || !is_same(&wanted, &dtls->peer) ||
        has_gone_silent(dtls)) {
        connect_to_peer(dtls);
    }
    if (session->state != SESSION_OPEN && when_ready) {
        dtls->when_open = when_ready;
    }
    return session->state == SESSION_OPEN;
}

static void read_records(dtls_t *dtls) {
    session_t *session = &dtls->session;
    uint8_t content[NET_MAX_DATAGRAM_BYTES - CONSOLE_DTLS_RECORD_BYTES];
    while (session->state == SESSION_OPEN) {
        int count = session_read(session, content, sizeof content);
        if (count == MBEDTLS_ERR_SSL_WANT_READ) {
            return;
        }
        if (count < 0) { /* the peer has closed it */
            session_forget(session);
            return;
        }
        dtls->unanswered = 0;
        session_expect(session, 0);
        receiving = dtls;
        dtls->socket->receive(dtls->socket->context, &dtls->peer, content, (size_t)count);
        receiving = NULL;
    }
}

static void take(dtls_t *dtls, const uint8_t *bytes, size_t count) {
    session_t *session = &dtls->session;
    session->input = bytes;
    session->input_bytes = count;
    if (session->state == SESSION_OPEN) {
        read_records(dtls);
    } else if (bytes[0] != MBEDTLS_SSL_MSG_APPLICATION_DATA) { /* which would be of an earlier session */
        /* A stranger may have reached us at an address that we would not choose to send from. */
        dtls->replies = !session->is_client && !is_for(dtls, &dtls->peer);
        shake(dtls);
        dtls->replies = false;
    }
    session->input_bytes = 0;
}

/* The alert cannot be authentic, since its sender has no keys. Its description tells whether it is about a
 * session or a handshake, so those about an old session do not end the handshake for the next. */
static void tell_of_lost_session(const uint8_t *record) {
    bool is_data = record[0] == MBEDTLS_SSL_MSG_APPLICATION_DATA;
    uint8_t alert[] = {
        MBEDTLS_SSL_MSG_ALERT,
        0xFE,
        0xFD,
        [CONTENT_AT - 1] = 2,
        MBEDTLS_SSL_ALERT_LEVEL_FATAL,
        is_data ? MBEDTLS_SSL_ALERT_MSG_BAD_RECORD_MAC : MBEDTLS_SSL_ALERT_MSG_UNEXPECTED_MESSAGE,
    };
    memcpy(alert + SEQUENCE_AT, record + SEQUENCE_AT, SEQUENCE_BYTES);
    net_udp_reply(alert, sizeof alert);
}

static void receive_as_client(dtls_t *dtls, const net_peer_t *peer, const uint8_t *bytes, size_t count) {
    session_state_t state = dtls->session.state;
    if (state == SESSION_NONE || peer->port != dtls->peer.port) {
        return;
    }
    if (!starts_plain(bytes, MBEDTLS_SSL_MSG_ALERT) || count < CONTENT_AT + 2 ||
        bytes[CONTENT_AT] != MBEDTLS_SSL_ALERT_LEVEL_FATAL) {
        take(dtls, bytes, count);
    } else if (bytes[CONTENT_AT + 1] != MBEDTLS_SSL_ALERT_MSG_BAD_RECORD_MAC) {
        if (state == SESSION_SHAKING) {
            give_up(dtls);
        }
    } else if (state == SESSION_OPEN) {
        connect_to_peer(dtls);
    }
}

static dtls_t *find_session(const socket_t *socket, const net_peer_t *peer) {
    dtls_t *dtls = socket->sessions;
    while (dtls && (dtls->session.state == SESSION_NONE || !is_same(&dtls->peer, peer))) {
        dtls = dtls->next;
    }
    return dtls;
}

/* How well a session suits a new client, from the best down. A flow's own client is known by its port. */
enum { ITS_OWN, FREE_OF_THE_PAGE, FREE, OF_A_STRANGER, OF_THE_SAME_HOST, TAKEN };

static unsigned rank(const dtls_t *dtls, const net_peer_t *peer) {
    if (is_for(dtls, peer)) {
        return ITS_OWN;
    }
    if (dtls->session.state == SESSION_NONE) {
        return dtls->session.flow->page ? FREE_OF_THE_PAGE : FREE;
    }
    if (!is_for(dtls, &dtls->peer)) {
        return OF_A_STRANGER;
    }
    /* A source that serves its members in turns may come back from another port. */
    return memcmp(dtls->peer.address, peer->address, sizeof peer->address) ? TAKEN : OF_THE_SAME_HOST;
}

static dtls_t *choose_session(const socket_t *socket, const net_peer_t *peer) {
    dtls_t *best = socket->sessions;
    for (dtls_t *dtls = best->next; dtls; dtls = dtls->next) {
        if (rank(dtls, peer) < rank(best, peer) ||
            (rank(dtls, peer) == rank(best, peer) && dtls->active_us < best->active_us)) {
            best = dtls;
        }
    }
    return rank(best, peer) == TAKEN ? NULL : best;
}

/* A hello with another random number is from a client that has begun anew. */
static dtls_t *session_for_hello(const socket_t *socket, const net_peer_t *peer, const uint8_t *random) {
    dtls_t *dtls = find_session(socket, peer);
    bool is_new = !dtls || (!dtls->awaits_cookie && memcmp(dtls->client_random, random, RANDOM_BYTES));
    if (!dtls && !(dtls = choose_session(socket, peer))) {
        return NULL;
    }
    memcpy(dtls->client_random, random, RANDOM_BYTES);
    if (is_new) {
        dtls->peer = *peer;
        session_begin(&dtls->session);
        session_await_hello(&dtls->session, peer);
    }
    return dtls;
}

static void receive_as_server(socket_t *socket, const net_peer_t *peer, const uint8_t *bytes, size_t count) {
    bool is_hello = starts_plain(bytes, MBEDTLS_SSL_MSG_HANDSHAKE) && count >= RANDOM_AT + RANDOM_BYTES &&
                    bytes[CONTENT_AT] == MBEDTLS_SSL_HS_CLIENT_HELLO;
    dtls_t *dtls = is_hello ? session_for_hello(socket, peer, bytes + RANDOM_AT) : find_session(socket, peer);
    if (dtls && (is_hello || !dtls->awaits_cookie)) {
        dtls->active_us = platform_now_us();
        take(dtls, bytes, count);
    } else if (bytes[0] == MBEDTLS_SSL_MSG_APPLICATION_DATA || bytes[0] == MBEDTLS_SSL_MSG_HANDSHAKE) {
        tell_of_lost_session(bytes);
    }
}

static void on_datagram(void *context, const net_peer_t *peer, const uint8_t *bytes, size_t count) {
    socket_t *socket = context;
    if (count <= CONTENT_AT) {
        return;
    }
    if (socket->sessions->session.is_client) {
        receive_as_client(socket->sessions, peer, bytes, count);
    } else {
        receive_as_server(socket, peer, bytes, count);
    }
}

static void send_datagram(dtls_t *own, const net_peer_t *peer, const uint8_t *bytes, size_t count,
                          node_timer_t *when_sent) {
    const flow_t *flow = own->session.flow;
    if (!is_ready(own, when_sent)) {
        trace_observe(NULL, TRACE_REASON_NO_SESSION, 0, saw_packet_not_made);
        return;
    }
    dtls_t *dtls = own->session.is_client ? own : find_session(own->socket, peer);
    if (!dtls || dtls->session.state != SESSION_OPEN) {
        trace_observe(NULL, TRACE_REASON_NO_SESSION, 0, saw_packet_not_made);
        if (when_sent) {
            timers_start(when_sent, 0);
        }
        return;
    }
    dtls->active_us = platform_now_us();
    bool is_answered = PLAN(flow)->reply_bytes || !transport_of(flow)->most_datagram_bytes;
    if (is_answered && !dtls->unanswered++) {
        dtls->unanswered_since_us = dtls->active_us;
    }
    dtls->when_sent = when_sent;
    session_write(&dtls->session, bytes, count);
    dtls->when_sent = NULL;
}

static bool is_receiving(void) {
    return receiving;
}

static void reply(const uint8_t *bytes, size_t count) {
    if (receiving->session.state == SESSION_OPEN) {
        receiving->replies = true;
        session_write(&receiving->session, bytes, count);
        receiving->replies = false;
    }
}

static net_udp_t *open_port(flow_t *flow, uint16_t port, uint16_t peer_port, net_receiver_t receive,
                            void *context) {
    dtls_t *dtls = (dtls_t *)session_new(flow, sizeof *dtls);
    if (!dtls) {
        return NULL;
    }
    socket_t *socket = sockets;
    while (socket && socket->port != port) {
        socket = socket->next;
    }
    if (!socket) {
        socket = &dtls->first_socket;
        *socket = (socket_t){net_udp_open(port, on_datagram, socket), port, receive, context, NULL, sockets};
        sockets = socket;
    }
    dtls->session.is_client = peer_port != 0;
    dtls->session.transmit = transmit;
    dtls->session.timer = (node_timer_t){.fire = on_timer, .context = dtls};
    dtls->flight_sent = (node_timer_t){.fire = on_flight_sent, .context = dtls};
    dtls->peer.port = peer_port;
    dtls->socket = socket;
    dtls->next = socket->sessions;
    socket->sessions = flow->dtls = dtls;
    return socket->udp;
}

__attribute__((constructor)) static void add_layer(void) {
    static const dtls_layer_t layer = {open_port, is_ready, send_datagram, is_receiving, reply};
    sockets_dtls = &layer;
}
