// IEEE 802.15.4-2015, 7.2.10: the ITU-T CRC, least significant bit first.
#pragma once

#include <array>
#include <cstdint>
#include <span>

// What a byte adds to the CRC when `row` more bytes follow it, so that eight can be looked up at once.
inline constexpr auto kFcsParts = [] {
    std::array<std::array<uint16_t, 256>, 8> parts{};
    for (unsigned byte = 0; byte < 256; byte++) {
        unsigned crc = byte;
        for (auto& row : parts) {
            for (int bit = 0; bit < 8; bit++) {
                crc = crc >> 1 ^ (crc & 1 ? 0x8408 : 0);
            }
            row[byte] = uint16_t(crc);
        }
    }
    return parts;
}();

inline void FillInFcs(std::span<uint8_t> psdu) {
    unsigned crc = 0;
    auto left = psdu.first(psdu.size() - 2);
    for (; left.size() >= 8; left = left.subspan(8)) {
        crc = kFcsParts[7][left[0] ^ (crc & 0xFF)] ^ kFcsParts[6][left[1] ^ crc >> 8] ^
              kFcsParts[5][left[2]] ^ kFcsParts[4][left[3]] ^ kFcsParts[3][left[4]] ^ kFcsParts[2][left[5]] ^
              kFcsParts[1][left[6]] ^ kFcsParts[0][left[7]];
    }
    for (uint8_t byte : left) {
        crc = crc >> 8 ^ kFcsParts[0][(crc ^ byte) & 0xFF];
    }
    psdu[psdu.size() - 2] = uint8_t(crc);
    psdu[psdu.size() - 1] = uint8_t(crc >> 8);
}
