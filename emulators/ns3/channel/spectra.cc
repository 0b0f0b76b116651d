#include "channel/spectra.h"

#include <ns3/lr-wpan-spectrum-value-helper.h>
#include <ns3/spectrum-converter.h>
#include <ns3/wifi-spectrum-value-helper.h>

#include <algorithm>
#include <map>

using ns3::lrwpan::LrWpanSpectrumValueHelper;
using Psd = ns3::Ptr<ns3::SpectrumValue>;

namespace {

constexpr double kMilliwatt = 1e-3, kBandHz = 1e6; // ns-3 has 802.15.4's spectrum in bands of 1 MHz

Psd Silence() {
    return ns3::Create<ns3::SpectrumValue>(FrameSpectrum(kFirstChannel).psd->GetSpectrumModel());
}

Spectrum Narrow(Psd psd) {
    Spectrum spectrum{psd, {}};
    for (int index = 0; index < kChannels; index++) {
        spectrum.shares[index] =
            LrWpanSpectrumValueHelper::TotalAvgPower(psd, kFirstChannel + index) / kMilliwatt;
    }
    return spectrum;
}

// A receiver's filter has the shape of the signal that it is made for, so it passes 2 MHz of a wide one.
Spectrum Foreign(Psd psd) {
    Spectrum spectrum{psd, {}};
    for (int index = 0; index < kChannels; index++) {
        const ns3::SpectrumValue& filter = *FrameSpectrum(kFirstChannel + index).psd;
        double peak = *std::max_element(filter.ConstValuesBegin(), filter.ConstValuesEnd());
        spectrum.shares[index] = Integral(*psd * filter / peak) / kMilliwatt;
    }
    return spectrum;
}

// Each caller's lambda has a type of its own, and so a table of its own.
template <typename Make> const Spectrum& Remembered(int key, Make make) {
    static std::map<int, Spectrum> made;
    auto found = made.find(key);
    return found != made.end() ? found->second : made[key] = make();
}

} // namespace

const Spectrum& FrameSpectrum(int channel) {
    static std::array<Spectrum, kChannels> spectra;
    Spectrum& spectrum = spectra.at(size_t(channel - kFirstChannel));
    if (!spectrum.psd) {
        spectrum = Narrow(LrWpanSpectrumValueHelper().CreateTxPowerSpectralDensity(0, channel));
    }
    return spectrum;
}

// IEEE 802.11-2020, table 15-6 and the OFDM mask of 17.3.9.3, which ends 30 MHz from the centre.
const Spectrum& WifiSpectrum(int wifi_channel) {
    return Remembered(wifi_channel, [&] {
        double centre_mhz = wifi_channel == 14 ? 2484 : 2407 + 5 * wifi_channel;
        Psd psd =
            ns3::WifiSpectrumValueHelper::CreateOfdmTxPowerSpectralDensity(centre_mhz, 20, kMilliwatt, 20);
        return Foreign(
            ns3::SpectrumConverter(psd->GetSpectrumModel(), Silence()->GetSpectrumModel()).Convert(psd));
    });
}

// Bluetooth Core 5.4, volume 2, part A, 2: 1 MHz wide, from 2402 MHz.
const Spectrum& BluetoothSpectrum(int bluetooth_channel) {
    return Remembered(bluetooth_channel, [&] {
        Psd psd = Silence();
        double centre_hz = 2402e6 + bluetooth_channel * kBandHz;
        auto band = std::find_if(psd->ConstBandsBegin(), psd->ConstBandsEnd(),
                                 [&](auto& b) { return b.fh > centre_hz; });
        (*psd)[size_t(band - psd->ConstBandsBegin())] = kMilliwatt / kBandHz;
        return Foreign(psd);
    });
}

const Spectrum& JammerSpectrum(uint16_t channels) {
    return Remembered(channels, [&] {
        Psd psd = Silence();
        for (int index = 0; index < kChannels; index++) {
            if (channels >> index & 1) {
                *psd += *FrameSpectrum(kFirstChannel + index).psd;
            }
        }
        return Narrow(psd);
    });
}
