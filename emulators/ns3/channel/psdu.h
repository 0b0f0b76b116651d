#pragma once

#include <algorithm>
#include <array>

#include "link.h"

// A frame's bytes, kept in place.
class Psdu {
public:
    Psdu& operator=(Bytes bytes) {
        if (bytes.size() > bytes_.size()) {
            throw std::runtime_error("a frame is too long");
        }
        std::copy_n(bytes.data(), bytes.size(), bytes_.data());
        size_ = uint8_t(bytes.size());
        return *this;
    }

    bool operator==(const Psdu& other) const { return Equals({other.begin(), other.size()}); }
    bool Equals(Bytes bytes) const {
        return bytes.size() == size_ && std::equal(begin(), end(), bytes.data());
    }
    const uint8_t& operator[](size_t index) const { return bytes_[index]; }
    const uint8_t* begin() const { return bytes_.data(); }
    const uint8_t* end() const { return begin() + size_; }
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

private:
    uint8_t size_ = 0;
    std::array<uint8_t, 128> bytes_;
};
