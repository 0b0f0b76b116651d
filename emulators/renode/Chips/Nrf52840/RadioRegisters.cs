using System;
using System.Linq;

namespace Testbed.Chips.Nrf52840;

// The RADIO's offsets and bits, under the product specification's names. Megahertz is FREQUENCY.

public static class RadioTask
{
    public const uint TxEn = 0x00, RxEn = 0x04, Start = 0x08, Stop = 0x0C, Disable = 0x10;
    public const uint RssiStart = 0x14, RssiStop = 0x18, BcStart = 0x1C, BcStop = 0x20;
    public const uint EdStart = 0x24, EdStop = 0x28, CcaStart = 0x2C, CcaStop = 0x30;

    public static ReadOnlySpan<uint> All =>
    [
        TxEn, RxEn, Start, Stop, Disable, RssiStart, RssiStop, BcStart, BcStop, EdStart, EdStop, CcaStart,
        CcaStop,
    ];
}

public static class RadioEvent
{
    public const int Ready = 0, Address = 1, Payload = 2, End = 3, Disabled = 4, RssiEnd = 7, BcMatch = 10;
    public const int CrcOk = 12, CrcError = 13, FrameStart = 14, EdEnd = 15, EdStopped = 16;
    public const int CcaIdle = 17, CcaBusy = 18, CcaStopped = 19, TxReady = 21, RxReady = 22, PhyEnd = 27;
    public const int MhrMatch = 23, Sync = 26;
    public const int DevMatch = 5, DevMiss = 6, RateBoost = 20; // only other modes have them

    public static ReadOnlySpan<int> All =>
    [
        Ready, Address, Payload, End, Disabled, RssiEnd, BcMatch, CrcOk, CrcError, FrameStart, EdEnd,
        EdStopped, CcaIdle, CcaBusy, CcaStopped, TxReady, RxReady, PhyEnd, DevMatch, DevMiss, RateBoost,
        MhrMatch, Sync,
    ];
}

public static class RadioRegister
{
    public const uint CrcStatus = 0x400, PacketPtr = 0x504, Megahertz = 0x508, TxPower = 0x50C, Mode = 0x510;
    public const uint RxMatch = 0x408, RxCrc = 0x40C, DeviceAddressIndex = 0x410, PduStatus = 0x414;
    public const uint Pcnf0 = 0x514, Pcnf1 = 0x518, CrcCnf = 0x534, CrcPoly = 0x538, CrcInit = 0x53C;
    public const uint Tifs = 0x544, RssiSample = 0x548, State = 0x550, Whitening = 0x554, Bcc = 0x560;
    public const uint Base0 = 0x51C, RxAddresses = 0x530, FirstDeviceAddress = 0x600;
    public const uint DeviceAddressConfiguration = 0x640, HeaderPattern = 0x644, HeaderMask = 0x648;
    public const uint ModeCnf0 = 0x650;
    public const uint Sfd = 0x660, EdCnt = 0x664, EdSample = 0x668, CcaCtrl = 0x66C, Power = 0xFFC;
}

public static class RadioPower
{
    /// <summary>Nordic's register description of TXPOWER. Null for a value that it does not list.</summary>
    public static int? Dbm(sbyte setting) => setting switch
    {
        (>= 2 and <= 8) or 0 or -4 or -8 or -12 or -16 or -20 or -40 => setting,
        -30 => -40,
        _ => null,
    };
}

public enum RadioState : uint
{
    Disabled = 0,
    RxRu = 1,
    RxIdle = 2,
    Rx = 3,
    TxRu = 9,
    TxIdle = 10,
    Tx = 11,
    TxDisable = 12
}

public static class RadioShortcuts
{
    public const uint DisableAtEnd = 1 << 1 | 1 << 20, AfterDisabled = 1 << 2 | 1 << 3;

    /// <summary>By their bit in SHORTS; bits 7, 9 and 10 are not used.</summary>
    public static readonly (int Event, uint Task)[] All =
    [
        (RadioEvent.Ready, RadioTask.Start),
        (RadioEvent.End, RadioTask.Disable),
        (RadioEvent.Disabled, RadioTask.TxEn),
        (RadioEvent.Disabled, RadioTask.RxEn),
        (RadioEvent.Address, RadioTask.RssiStart),
        (RadioEvent.End, RadioTask.Start),
        (RadioEvent.Address, RadioTask.BcStart),
        (-1, 0),
        (RadioEvent.Disabled, RadioTask.RssiStop),
        (-1, 0),
        (-1, 0),
        (RadioEvent.RxReady, RadioTask.CcaStart),
        (RadioEvent.CcaIdle, RadioTask.TxEn),
        (RadioEvent.CcaBusy, RadioTask.Disable),
        (RadioEvent.FrameStart, RadioTask.BcStart),
        (RadioEvent.Ready, RadioTask.EdStart),
        (RadioEvent.EdEnd, RadioTask.Disable),
        (RadioEvent.CcaIdle, RadioTask.Stop),
        (RadioEvent.TxReady, RadioTask.Start),
        (RadioEvent.RxReady, RadioTask.Start),
        (RadioEvent.PhyEnd, RadioTask.Disable),
        (RadioEvent.PhyEnd, RadioTask.Start),
    ];

    public static readonly int[] Bits =
        [.. Enumerable.Range(0, All.Length).Where(bit => All[bit].Event >= 0)];
}
