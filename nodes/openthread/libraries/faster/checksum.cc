// A sum in one's complement can be made of longer words, and in either byte order (RFC 1071, section 2).
#include <xor.h>

namespace ot {

void Checksum::AddData(const uint8_t *bytes, uint16_t size) {
    uint64_t words = 0;
    for (; size >= sizeof(loose_word_t); bytes += sizeof(loose_word_t), size -= sizeof(loose_word_t)) {
        words += *reinterpret_cast<const loose_word_t *>(bytes);
    }
    auto folded = [](uint32_t sum) {
        sum = (sum & 0xFFFF) + (sum >> 16);
        return uint16_t(sum + (sum >> 16));
    };
    uint16_t low_byte_first = folded(folded(uint32_t(words)) + uint32_t(words >> 32));
    mValue = folded(uint32_t{mValue} + (mAtOddIndex ? low_byte_first : __builtin_bswap16(low_byte_first)));
    while (size--) {
        AddUint8(*bytes++);
    }
}

} // namespace ot
