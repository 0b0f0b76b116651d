namespace Testbed.Chips.Cc2538;

/// <summary>Offsets in the RF core's page. Each word holds one byte.</summary>
public static class RadioRegister
{
    public const uint RxRam = 0x000, TxRam = 0x200, SourceTable = 0x400, SrcResMask = 0x580;
    public const uint SrcResIndex = 0x58C, SrcExtPendEn = 0x590, SrcShortPendEn = 0x59C, ExtAddr = 0x5A8;
    public const uint PanId = 0x5C8, ShortAddr = 0x5D0, FrmFilt0 = 0x600, FrmFilt1 = 0x604, SrcMatch = 0x608;
    public const uint SrcShortEn = 0x60C, SrcExtEn = 0x618, FrmCtrl0 = 0x624, FrmCtrl1 = 0x628;
    public const uint RxEnable = 0x62C, RxMaskSet = 0x630, RxMaskClr = 0x634, FreqCtrl = 0x63C;
    public const uint TxPower = 0x640, FsmStat0 = 0x648, FsmStat1 = 0x64C, FifoPCtrl = 0x650, FsmCtrl = 0x654;
    public const uint CcaCtrl0 = 0x658, CcaCtrl1 = 0x65C, Rssi = 0x660, RssiStat = 0x664, RxFirst = 0x668;
    public const uint RxFifoCnt = 0x66C, TxFifoCnt = 0x670, RxFirstPtr = 0x674, RxLastPtr = 0x678;
    public const uint TxLastPtr = 0x688, RfIrqM0 = 0x68C, RfIrqM1 = 0x690, RfErrM = 0x694, RfRnd = 0x69C;
    public const uint MdmCtrl0 = 0x6A0, MdmCtrl1 = 0x6A4, FreqTune = 0x638, TxCtrl = 0x644, RxCtrl = 0x6AC;
    public const uint AdcTest2 = 0x6DC, ATest = 0x6F4, ObsCtrl0 = 0x7AC, ObsCtrl2 = 0x7B4;
    public const uint TxFiltCfg = 0x7E8, RfData = 0x828, RfErrF = 0x82C, RfIrqF1 = 0x830, RfIrqF0 = 0x834;
    public const uint RfSt = 0x838;

    public static readonly (uint Offset, uint Value)[] ResetValues =
    [
        (FrmFilt0, 0x0D), (FrmFilt1, 0x78), (SrcMatch, 0x07), (FrmCtrl0, 0x40), (FrmCtrl1, 0x01),
        (FreqCtrl, 0x0B), (TxPower, 0xF5), (FifoPCtrl, 0x40), (FsmCtrl, 0x01), (CcaCtrl0, 0xE0),
        (CcaCtrl1, 0x1A), (MdmCtrl0, 0x85), (MdmCtrl1, 0x14)
    ];

    // TI's recommended settings of TXPOWER. Any other counts as the next lower one.
    public static readonly (uint Setting, int Dbm)[] OutputPowers =
    [
        (0xFF, 7), (0xED, 5), (0xD5, 3), (0xC5, 1), (0xB6, 0), (0xB0, -1), (0xA1, -3), (0x91, -5), (0x88, -7),
        (0x72, -9), (0x62, -11), (0x58, -13), (0x42, -15), (0x00, -24)
    ];
}

public static class RadioBit
{
    public const uint FilterOn = 1, Coordinator = 2;                                     // FRMFILT0
    public const uint MatchOn = 1, AutoPend = 2, PendsDataRequestsOnly = 4;              // SRCMATCH
    public const uint TxModes = 3, RxModes = 0xC, EnergyScan = 0x10, AutoAck = 0x20;     // FRMCTRL0
    public const uint AutoCrc = 0x40, AppendsMatch = 0x80;                               // FRMCTRL0
    public const uint RxAfterTx = 1, IgnoresUnderflow = 2, AlwaysPending = 4;            // FRMCTRL1
    public const uint RxToRxWait = 1, SlottedAck = 2;                                    // FSMCTRL
    public const uint CcaByEnergy = 8, CcaByFrame = 0x10;                                // CCACTRL1
    public const uint Sfd = 2, FifoP = 4, MatchDone = 8, MatchFound = 0x10;              // RFIRQF0
    public const uint Accepted = 0x20, RxDone = 0x40, RxMaskZero = 0x80;                 // RFIRQF0
    public const uint AckDone = 1, TxDone = 2, BecameIdle = 4;                           // RFIRQF1
    public const uint ProgramInterrupt = 8, ProgramStopped = 0x10, WaitEnded = 0x20;     // RFIRQF1
    public const uint RxAborted = 2, RxOverflow = 4, RxUnderflow = 8, TxOverflow = 0x10; // RFERRF
    public const uint TxUnderflow = 0x20, StrobeError = 0x40;                            // RFERRF
}

/// <summary>As FSMSTAT0 numbers them. Of a state with several numbers, only the first shows.</summary>
public enum RadioState
{
    Idle = 0,
    RxCalibration = 2,
    SfdWait = 3,
    Rx = 7,
    RxWait = 14,
    RxOverflow = 17,
    TxCalibration = 32,
    Tx = 34,
    AckCalibration = 48,
    Ack = 49,
    TxUnderflow = 56
}

/// <summary>The immediate commands of RFST.</summary>
public enum Strobe
{
    Nothing = 0xE0,
    Start = 0xE1,
    Stop = 0xE2,
    RxOn = 0xE3,
    RxMaskBitSet = 0xE4,
    RxMaskBitClear = 0xE5,
    Ack = 0xE6,
    AckPending = 0xE7,
    NoAck = 0xE8,
    TxOn = 0xE9,
    TxOnCca = 0xEA,
    SampleCca = 0xEB,
    FlushRx = 0xED,
    FlushTx = 0xEE,
    RfOff = 0xEF,
    Clear = 0xFF
}
