using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;
using Aes = Testbed.Chips.Nrf52840.CryptoCellAes;
using Hash = Testbed.Chips.Nrf52840.CryptoCellHash;
using Noise = Testbed.Chips.Nrf52840.CryptoCellRandom;

namespace Testbed.Chips.Nrf52840;

/// <summary>The page with which the CryptoCell is switched on.</summary>
public sealed class CryptoCellSwitch : Peripheral
{
    private const uint Enable = 0x500;

    public CryptoCellSwitch(Slot slot) : base(slot) => Keep(Enable);

    public bool IsOn => IsSet(Enable, 1);
}

/// <summary>
/// The CryptoCell 310's interrupts and DMA, which lead memory through its engines. The registers are those of
/// Nordic's SVD file, and their use is that of Arm's open driver for the CryptoCell 312.
/// </summary>
public sealed class CryptoCell : Peripheral
{
    private const uint FirstPka = 0x000, LastPka = 0x0FC, FirstChaCha = 0x380, LastChaCha = 0x3FC;
    private const uint AesBusy = 0x470, LoadDeviceKey = 0x478, BeginCmac = 0x47C, ResetAes = 0x4F4;
    private const uint EndEmptyCmac = 0x524, ResetHash = 0x7E4;
    private const uint AesClock = 0x810, HashClock = 0x818, PkaClock = 0x81C, DmaClock = 0x820;
    private const uint ChaChaClock = 0x858, Flow = 0x900, Busy = 0x910, HashBusy = 0x91C, Context = 0x930;
    private const uint Requests = 0xA00, Mask = 0xA04, Clear = 0xA08, ByteOrder = 0xA0C;
    private const uint KeyChoice = 0xA38, DeviceKey = 0xA50, LifeCycle = 0xA60;
    private const uint InBusy = 0xC20, InAddress = 0xC28, InSize = 0xC2C;
    private const uint OutBusy = 0xD20, OutAddress = 0xD28, OutSize = 0xD2C, SizeBits = 0x3FFFFFFF;
    private const uint Bypass = 0, ThroughAes = 1, ThroughHash = 7;
    private const uint InDone = 1 << 6, OutDone = 1 << 7, NoiseDone = 1 << 10, LifeCycleIsValid = 1 << 8;

    // Assumed: a byte for each cycle of 64 MHz. Nordic publishes no time.
    private const ulong ByteSixteenthsNs = 250;

    // What tells of the hardware and never changes here, with the SVD file's reset values.
    private static readonly (uint Offset, uint Value)[] Constants =
    [
        (0x4C8, 0x108), (0x7DC, 0x12001), (0xA24, 0x20E00000), (0xA28, 0x4622982C), (0xC50, 1), (0xD50, 1),
    ];

    private readonly CryptoCellSwitch power;
    private readonly Aes aes;
    private readonly Hash hash;
    private readonly Noise noise;
    private readonly Alarm done;
    private readonly uint[] deviceKey = new uint[4];
    private byte[] output = [];

    public CryptoCell(Slot slot) : base(slot)
    {
        power = Die.Find<CryptoCellSwitch>();
        (aes, hash) = (new Aes(Registers), new Hash(Registers));
        noise = new Noise(Die, Registers, () => Request(NoiseDone));
        done = Node.NewAlarm(End);
        DeclareRegisters();
        (this[Mask], this[Hash.MayPad], this[LifeCycle]) = (0x1FFFFFF, 1, 2 | LifeCycleIsValid);
    }

    public override uint Read(uint offset)
    {
        if (!power.IsOn)
        {
            return 0;
        }
        var value = base.Read(offset);
        noise.OnRead(offset);
        return value;
    }

    public override void Write(uint offset, uint value)
    {
        if (!power.IsOn)
        {
            return;
        }
        if (offset is >= FirstPka and <= LastPka or >= FirstChaCha and <= LastChaCha)
        {
            Node.Fail(FaultCause.MissingAccelerator, BaseAddress + offset);
            return;
        }
        base.Write(offset, value);
        switch (offset)
        {
            case ByteOrder or Noise.DmaOn:
                NoticeUnless(value == 0, offset);
                break;
            case >= Noise.Mask and <= Noise.WatchdogCycles:
                noise.OnWritten(offset, value);
                break;
            case Mask or Clear:
                this[Requests] &= offset == Clear ? ~value : ~0u;
                Request(0);
                break;
            case InSize:
                Transfer(value & SizeBits);
                break;
            case EndEmptyCmac when (value & 1) != 0:
                aes.EndEmptyCmac();
                break;
            case Hash.PadNow when (value & 4) != 0:
                hash.Pad();
                break;
            case Hash.LengthBytes or ResetHash:
                hash.Reset();
                break;
            case >= DeviceKey and < LifeCycle: // its first word reads only as whether it is there
                deviceKey[(offset - DeviceKey) / 4] = value;
                this[DeviceKey] |= Bit(offset == LifeCycle - 4, 1);
                break;
            case LoadDeviceKey:
                NoticeUnless(this[KeyChoice] == 0, KeyChoice); // the key in the silicon is Nordic's secret
                for (var word = 0u; word < deviceKey.Length; word++)
                {
                    this[Aes.Key + 4 * word] = deviceKey[word];
                }
                break;
            case LifeCycle:
                this[LifeCycle] = value | LifeCycleIsValid;
                break;
        }
    }

    private void DeclareRegisters()
    {
        Keep(Aes.Key, Aes.Key + 28);
        Keep(Aes.Chain, Aes.Chain + 12);
        Keep(Aes.Counter, Aes.Counter + 12);
        Keep(Hash.State, Hash.State + 28);
        Keep(Hash.Control, Hash.LengthBytes + 4);
        Show(Noise.IsValid, Noise.LastWord);
        Show(DeviceKey, LifeCycle);
        uint[] kept =
        [
            Aes.RemainingBytes, Aes.Control, Aes.KeepsCounter, Hash.PadsAtEnd, Noise.Mask, Noise.SourceOn,
            Noise.CyclesPerBit, Noise.Bypass, Noise.ClockOn, Flow, Context, Mask, KeyChoice, InAddress,
            InSize, OutAddress, OutSize,
        ];
        uint[] shown =
        [
            AesBusy, LoadDeviceKey, BeginCmac, ResetAes, EndEmptyCmac, ResetHash, Noise.Status, Noise.Clear,
            Noise.Statistics, Noise.ResetAll, Noise.Busy, Noise.Restart, Busy, HashBusy, Requests, Clear,
            ByteOrder, Noise.DmaOn, InBusy, OutBusy,
        ];
        uint[] disregarded =
            [AesClock, HashClock, PkaClock, DmaClock, ChaChaClock, Noise.Oscillator, Noise.WatchdogCycles];
        Array.ForEach(kept, offset => Keep(offset));
        Array.ForEach(shown, offset => Show(offset));
        Array.ForEach(disregarded, offset => Disregard(offset));
        foreach (var (offset, value) in Constants)
        {
            Show(offset);
            this[offset] = value;
        }
    }

    private void Transfer(uint count)
    {
        var input = Die.RamForDma(this[InAddress], count);
        output = [];
        switch (this[Flow])
        {
            case Bypass:
                output = input.ToArray();
                break;
            case ThroughAes when aes.IsModelled:
                output = aes.Process(input);
                break;
            case ThroughHash when hash.IsModelled:
                hash.Process(input);
                break;
            case var flow:
                var setting = flow switch
                {
                    ThroughAes => Aes.Control,
                    ThroughHash => Hash.Control,
                    _ => Flow,
                };
                Node.Fail(FaultCause.MissingAccelerator, BaseAddress + setting);
                break;
        }
        ShowBusy(true);
        done.Set(Node.NowNs + count * ByteSixteenthsNs / 16);
    }

    private void End()
    {
        var count = Math.Min((uint)output.Length, this[OutSize] & SizeBits);
        output.AsSpan(..(int)count).CopyTo(Die.RamForDma(this[OutAddress], count));
        ShowBusy(false);
        Request(InDone | Bit(count > 0, OutDone));
    }

    private void ShowBusy(bool isBusy) =>
        this[Busy] = this[AesBusy] = this[HashBusy] = this[InBusy] = this[OutBusy] = Bit(isBusy, 1);

    private void Request(uint bits)
    {
        this[Requests] |= bits;
        Node.Interrupts.SetLine(Interrupts[0], IsSet(Requests, ~this[Mask]));
    }
}
