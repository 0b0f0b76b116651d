/* What JEDI's functions answer. Python's library.py has a message for each, in this order. */
#pragma once

typedef enum {
    JEDI_OK,
    JEDI_MALFORMED,     /* a wrong length, version or checksum */
    JEDI_BAD_POINT,     /* not an element of its group, or the identity */
    JEDI_BAD_URI,       /* empty, too long, or with a misplaced wildcard */
    JEDI_URI_TOO_DEEP,  /* more components than slots */
    JEDI_OUT_OF_RANGE,  /* an hour, a leaf or a chain's length */
    JEDI_NOT_COVERED,   /* the key does not match the pattern */
    JEDI_BAD_SIGNATURE, /* or a key that its authority did not make */
    JEDI_NO_ROOM,       /* the caller's buffer, or the revocation list, is full */
    JEDI_EXHAUSTED,     /* the session has no nonce or link left: rotate */
} jedi_status;

#define JEDI_TRY(call)                                                                                       \
    do {                                                                                                     \
        jedi_status tried = (call);                                                                          \
        if (tried != JEDI_OK) {                                                                              \
            return tried;                                                                                    \
        }                                                                                                    \
    } while (0)
