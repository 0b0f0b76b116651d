#pragma once

#include <vector>

#include "link_messages.h"

// The nodes by their next events, and at one time by their numbers: a heap in which an entry can move.
class Agenda {
public:
    uint64_t NextNs() const { return heap_.empty() ? wire::kNeverNs : uint64_t(heap_[0] >> kNumberBits); }
    uint16_t First() const { return uint16_t(heap_[0]); }

    void Set(uint16_t number, uint64_t time_ns) {
        while (number >= places_.size()) {
            heap_.push_back(KeyOf(uint16_t(places_.size()), wire::kNeverNs));
            places_.push_back(uint32_t(places_.size()));
        }
        Key key = KeyOf(number, time_ns);
        size_t place = places_[number];
        if (key < heap_[place]) {
            for (; place > 0 && key < heap_[(place - 1) / 2]; place = (place - 1) / 2) {
                Put(place, heap_[(place - 1) / 2]);
            }
        } else {
            for (size_t child; (child = 2 * place + 1) < heap_.size(); place = child) {
                child += child + 1 < heap_.size() && heap_[child + 1] < heap_[child];
                if (key < heap_[child]) {
                    break;
                }
                Put(place, heap_[child]);
            }
        }
        Put(place, key);
    }

private:
    using Key = unsigned __int128; // so that one comparison decides
    static constexpr int kNumberBits = 64;

    static Key KeyOf(uint16_t number, uint64_t time_ns) { return Key(time_ns) << kNumberBits | number; }

    void Put(size_t place, Key key) {
        heap_[place] = key;
        places_[uint16_t(key)] = uint32_t(place);
    }

    std::vector<Key> heap_;
    std::vector<uint32_t> places_; // by number
};
