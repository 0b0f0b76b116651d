#include "mac/pending.h"

#include "platforms/platform.h"

static frame_address_t addresses[PENDING_CAPACITY];
static unsigned count;

static unsigned find(frame_address_t address) {
    unsigned index = 0;
    while (index < count &&
           (addresses[index].value != address.value || addresses[index].size != address.size)) {
        index++;
    }
    return index;
}

static void remove_at(unsigned index) {
    uint32_t lock = platform_lock();
    addresses[index] = addresses[--count];
    platform_unlock(lock);
}

const frame_address_t *pending_at(unsigned index) {
    return index < count ? &addresses[index] : 0;
}

bool pending_holds(frame_address_t address) {
    return find(address) < count;
}

bool pending_add(frame_address_t address) {
    if (pending_holds(address)) {
        return true;
    }
    if (count == PENDING_CAPACITY) {
        return false;
    }
    uint32_t lock = platform_lock();
    addresses[count++] = address;
    platform_unlock(lock);
    return true;
}

bool pending_remove(frame_address_t address) {
    unsigned index = find(address);
    if (index == count) {
        return false;
    }
    remove_at(index);
    return true;
}

void pending_clear(uint8_t address_size) {
    for (unsigned index = count; index--;) {
        if (addresses[index].size == address_size) {
            remove_at(index);
        }
    }
}
