#include "channel/addressing.h"

#include <cstring>

// IEEE 802.15.4-2015, 7.2.1.
Addressing::Addressing(std::span<const uint8_t> psdu) {
    constexpr size_t kSizes[] = {0, 0, 2, 8}, kPanBytes = 2, kFcsBytes = 2;
    constexpr int kAckType = 2;
    if (psdu.size() < 2) {
        return;
    }
    is_ack = (psdu[0] & 7) == kAckType;
    wants_ack = psdu[0] & 0x20;
    destination.size = kSizes[psdu[1] >> 2 & 3];
    source.size = kSizes[psdu[1] >> 6];
    bool is_2015 = (psdu[1] >> 4 & 3) == 2, compressed = psdu[0] & 0x40;
    bool has_destination_pan = destination.size, has_source_pan = source.size && !compressed;
    if (is_2015 && (!destination.size || !source.size || destination.size + source.size == 16)) { // table 7-2
        has_destination_pan = destination.size ? !compressed : !source.size && compressed;
        has_source_pan = has_source_pan && !destination.size;
    }
    size_t at = is_2015 && psdu[1] & 1 ? 2 : 3;
    auto take = [&](void* field, size_t size) {
        at += size;
        bool fits = at + kFcsBytes <= psdu.size();
        if (fits) {
            std::memcpy(field, psdu.data() + at - size, size);
        }
        return fits ? size : 0;
    };
    take(&destination_pan, has_destination_pan ? kPanBytes : 0);
    destination.size = take(&destination.value, destination.size);
    source_pan = destination_pan;
    take(&source_pan, has_source_pan ? kPanBytes : 0);
    source.size = take(&source.value, source.size);
}
