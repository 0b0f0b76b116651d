#include "mac/frame.h"

#include <string.h>

#define PAN_BYTES 2
#define IE_HEAD_BYTES 2
#define PAN_ID_COMPRESSION 0x0040
#define NO_SEQUENCE 0x0100
#define VERSION_2015 0x2000
#define RESERVED_MODE 1
#define FIRST_TERMINATION_IE 0x7E /* the other is the highest number */

static const uint8_t address_sizes[] = {0, 0, 2, 8};

static uint16_t two_bytes(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

/* Both targets keep the low byte first, as a frame does. */
static void read_address(frame_address_t *address, const uint8_t *bytes, uint8_t size) {
    address->size = size;
    if (size == sizeof address->value) {
        memcpy(&address->value, bytes, sizeof address->value);
    } else {
        address->value = size ? two_bytes(bytes) : 0;
    }
}

static uint8_t *put(uint8_t *at, uint64_t value, unsigned count) {
    for (; count--; value >>= 8) {
        *at++ = (uint8_t)value;
    }
    return at;
}

bool frame_parse(const uint8_t *psdu, uint8_t length, frame_header_t *header) {
    if (length < FRAME_ACK_BYTES) {
        return false;
    }
    unsigned control = two_bytes(psdu), destination_mode = control >> 10 & 3, source_mode = control >> 14;
    uint8_t destination_size = address_sizes[destination_mode];
    uint8_t source_size = address_sizes[source_mode];
    bool is_2015 = frame_is_2015(psdu), is_compressed = control & PAN_ID_COMPRESSION;
    bool has_destination_pan = destination_size, has_source_pan = source_size && !is_compressed;
    if (is_2015 && (!destination_size || !source_size || destination_size + source_size == 16)) {
        /* Table 7-2 */
        has_destination_pan = destination_size ? !is_compressed : !source_size && is_compressed;
        has_source_pan &= !destination_size;
    }
    unsigned pan_at = is_2015 && control & NO_SEQUENCE ? 2 : 3;
    unsigned destination_at = pan_at + (has_destination_pan ? PAN_BYTES : 0);
    unsigned source_at = destination_at + destination_size + (has_source_pan ? PAN_BYTES : 0);
    if (destination_mode == RESERVED_MODE || source_mode == RESERVED_MODE ||
        source_at + source_size + FRAME_FCS_BYTES > length) {
        return false;
    }
    header->type = control & 7;
    header->sequence = frame_sequence(psdu);
    header->wants_ack = frame_wants_ack(psdu);
    header->is_2015 = is_2015;
    header->size = (uint8_t)(source_at + source_size);
    header->destination_pan = has_destination_pan ? two_bytes(psdu + pan_at) : FRAME_BROADCAST;
    header->source_pan = has_source_pan ? two_bytes(psdu + source_at - PAN_BYTES) : header->destination_pan;
    read_address(&header->destination, psdu + destination_at, destination_size);
    read_address(&header->source, psdu + source_at, source_size);
    return true;
}

bool frame_find_parts(const uint8_t *psdu, uint8_t length, frame_parts_t *parts) {
    frame_header_t header;
    *parts = (frame_parts_t){0};
    if (!frame_parse(psdu, length, &header)) {
        return false;
    }
    int at = header.size, end = length - FRAME_FCS_BYTES;
    if (psdu[0] & FRAME_SECURED) {
        if (psdu[at] != FRAME_SECURITY_CONTROL) {
            return false;
        }
        parts->security_at = (uint8_t)at;
        at += (int)sizeof(frame_security_t);
        end -= FRAME_MIC_BYTES;
    }
    for (bool has_ie = header.is_2015 && two_bytes(psdu) & FRAME_HAS_IES; has_ie && at < end;) {
        int head = two_bytes(psdu + at), id = head >> 7 & 0xFF, size = head & 0x7F;
        if (id == FRAME_IE_CSL && size >= (int)sizeof(frame_csl_t)) {
            parts->csl_at = (uint8_t)(at + IE_HEAD_BYTES);
        }
        at += IE_HEAD_BYTES + size;
        has_ie = id < FIRST_TERMINATION_IE;
    }
    at += header.type == FRAME_COMMAND && !header.is_2015; /* an older frame shows which command it is */
    parts->secret_at = (uint8_t)at;
    return at <= end;
}

frame_security_t *frame_security(uint8_t *psdu, uint8_t length) {
    frame_parts_t parts;
    bool is_secured = frame_find_parts(psdu, length, &parts) && parts.security_at;
    return is_secured ? (frame_security_t *)(psdu + parts.security_at) : NULL;
}

void frame_make_ack(uint8_t psdu[FRAME_ACK_BYTES], uint8_t sequence, bool pending) {
    psdu[0] = FRAME_ACK | (pending ? FRAME_PENDING : 0);
    psdu[1] = 0;
    psdu[2] = sequence;
}

/* 7.3.3. It need not name its sender, but without that Wireshark cannot check its MIC. */
uint8_t *frame_begin_enhanced_ack(uint8_t *psdu, const uint8_t *answered, const frame_header_t *header,
                                  uint16_t flags) {
    unsigned theirs = two_bytes(answered), modes = theirs >> 14 << 10 | (theirs >> 10 & 3) << 14;
    /* By table 7-2, this gives it the receiver's PAN and no other. */
    unsigned compression = header->source.size + header->destination.size == 16 ? 0 : PAN_ID_COMPRESSION;
    uint8_t *at =
        put(psdu, FRAME_ACK | VERSION_2015 | flags | modes | compression | (theirs & NO_SEQUENCE), 2);
    at = put(at, header->sequence, !(theirs & NO_SEQUENCE));
    at = put(at, header->source_pan, header->source.size ? PAN_BYTES : 0);
    at = put(at, header->source.value, header->source.size);
    return put(at, header->destination.value, header->destination.size);
}

uint8_t *frame_begin_ie(uint8_t *at, uint8_t id, uint8_t size) {
    return put(at, (unsigned)id << 7 | size, IE_HEAD_BYTES);
}
