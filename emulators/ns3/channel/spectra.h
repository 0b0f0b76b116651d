// What each kind of transmitter puts into each IEEE 802.15.4 channel.
#pragma once

#include <ns3/spectrum-value.h>

#include <array>

#include "channel/physics.h"

struct Spectrum {
    ns3::Ptr<ns3::SpectrumValue> psd;     // at 0 dBm
    std::array<double, kChannels> shares; // of its power, as a receiver on each channel takes it in
};

constexpr int kBluetoothChannels = 79;

const Spectrum& FrameSpectrum(int channel);
const Spectrum& WifiSpectrum(int wifi_channel);
const Spectrum& BluetoothSpectrum(int bluetooth_channel);
// The full power in each channel whose bit is set.
const Spectrum& JammerSpectrum(uint16_t channels);
