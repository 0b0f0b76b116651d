using System;
using Testbed.Hardware;
using static Testbed.Chips.Nrf52840.RadioRegister;

namespace Testbed.Chips.Nrf52840;

/// <summary>When the parts of a packet end in the RADIO's mode, counted from its start.</summary>
public readonly record struct RadioFormat(ulong BitNs, ulong AddressEndNs, ulong HeaderEndNs, ulong TrailerNs)
{
    public const uint Ieee802154Mode = 15;

    public static readonly RadioFormat Ieee802154 =
        new(Antenna.ByteNs / 8, Antenna.SyncHeaderNs, Antenna.HeaderNs, Antenna.FcsBytes * Antenna.ByteNs);

    /// <summary>Product specification, "IEEE 802.15.4 operation": the settings for its frames.</summary>
    public static readonly (uint Register, uint Mask, uint Value)[] Ieee802154Settings =
    [
        (Pcnf0, 0x071F010F, 0x06000008), // a length byte that counts the CRC; 32 zero bits
        (Pcnf1, 0x0300FF00, 0),          // no static length or whitening; the lowest bit first
        (CrcCnf, 0x303, 0x202),          // two bytes, over the PSDU only
        (CrcPoly, 0xFFFE, 0x1020),       // the lowest and highest terms are implied
        (CrcInit, 0xFFFF, 0),
        (Sfd, 0xFF, Antenna.StandardDelimiter),
        (DeviceAddressConfiguration, 0xFF, 0),
    ];

    // The fields of PCNF0 and PCNF1, and the modes, are from Nordic's register description.
    private const uint Nordic2Mbit = 1, Nordic250Kbit = 2, Bluetooth2Mbit = 4, Coded125Kbit = 5;
    private const uint Coded500Kbit = 6;

    // Bluetooth's coded PHY, as recalled: preamble and access address, then the coding indicator and TERM1.
    private const ulong CodedAddressEndNs = 80_000 + 256_000, CodedIndicatorNs = 16_000 + 24_000;

    /// <summary>For Bluetooth and Nordic's own modes.</summary>
    public static RadioFormat Of(Registers registers)
    {
        var (mode, fields) = (registers[Mode] & 0xF, registers[Pcnf0]);
        var bitNs = mode switch
        {
            Nordic2Mbit or Bluetooth2Mbit => 500UL,
            Coded500Kbit => 2000UL,
            Nordic250Kbit => 4000UL,
            Coded125Kbit => 8000UL,
            _ => 1000UL,
        };
        var isCoded = mode is Coded125Kbit or Coded500Kbit;
        var preambleBits = 8u << (int)(fields >> 24 & 3);
        var addressBits = 8 * (1 + (registers[Pcnf1] >> 16 & 7));
        var addressEndNs = isCoded ? CodedAddressEndNs : (preambleBits + addressBits) * bitNs;
        var headerBits = 8 * (fields >> 8 & 1) + (fields & 0xF) + (fields >> 16 & 0xF);
        var trailerBits = 8 * (registers[CrcCnf] & 3) + (isCoded ? fields >> 29 & 3 : 0);
        var headerEndNs = addressEndNs + (isCoded ? CodedIndicatorNs : 0) + headerBits * bitNs;
        return new(bitNs, addressEndNs, headerEndNs, trailerBits * bitNs);
    }

    /// <summary>For the same modes. `start` is two bytes: S0, if there is one, and LENGTH.</summary>
    public static int PayloadBytes(Registers registers, ReadOnlySpan<byte> start)
    {
        var (fields, sizes) = ((int)registers[Pcnf0], (int)registers[Pcnf1]);
        var length = start[fields >> 8 & 1] & (1 << (fields & 0xF)) - 1;
        var crcBytes = (fields >> 26 & 1) * (int)(registers[CrcCnf] & 3);
        return Math.Clamp(length - crcBytes + (sizes >> 8 & 0xFF), 0, sizes & 0xFF);
    }

    public ulong PayloadEndNs(int payloadBytes) => HeaderEndNs + 8 * (ulong)payloadBytes * BitNs;
}
