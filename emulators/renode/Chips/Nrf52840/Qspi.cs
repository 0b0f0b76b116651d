using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The QSPI. A read, write or erase first waits until the flash is no longer busy. READY tells that an erase
/// has begun, but that a write is done. Each job yields the times at which it goes on.
/// </summary>
public sealed class Qspi : NordicPeripheral
{
    private const uint Activate = 0x00, StartRead = 0x04, StartWrite = 0x08, StartErase = 0x0C;
    private const uint Deactivate = 0x10, HiddenStop = 0x54; // nrfx triggers that for anomaly 122
    private const int Ready = 0;
    private const uint Enable = 0x500, ReadSource = 0x504, ReadTarget = 0x508, ReadCount = 0x50C;
    private const uint WriteTarget = 0x510, WriteSource = 0x514, WriteCount = 0x518;
    private const uint EraseAddress = 0x51C, EraseSize = 0x520, FirstPin = 0x524, LastPin = 0x53C;
    private const uint XipOffset = 0x540, Status = 0x604, PowerDownTimes = 0x614, AddressConfig = 0x624;
    private const uint Instruction = 0x634, FirstData = 0x638, LastData = 0x63C, Timing = 0x640;
    private const uint CountBits = 0x3FFFC, MayPowerDown = 1 << 7, PowersDown = 1 << 24;
    private const uint WaitsForFlash = 1 << 14, EnablesWrite = 1 << 15, LongFrame = 1 << 16;
    private const uint EndsFrame = 1 << 17, AddressMode = 3 << 24, IsPoweredDown = 1 << 2, IsReady = 1 << 3;

    private readonly ExternalFlash window;
    private readonly NorFlash flash;
    private readonly QspiPort port;
    private readonly Alarm step;
    private IEnumerator<ulong>? job;
    private bool isInFrame;
    private uint? lastXipOffset;

    public Qspi(Slot slot) : base(slot)
    {
        Declare([Activate, StartRead, StartWrite, StartErase, Deactivate, HiddenStop], [Ready]);
        Keep(Enable, EraseSize);
        Disregard(FirstPin, LastPin);
        Keep(XipOffset, QspiPort.Config0);
        Keep(QspiPort.Config1);
        Show(Status);
        Disregard(PowerDownTimes);
        Keep(AddressConfig);
        Keep(Instruction, LastData);
        Disregard(Timing);
        for (var select = FirstPin; select <= LastPin; select += 4)
        {
            this[select] = Gpio.NoPin;
        }
        (this[QspiPort.Config1], this[PowerDownTimes]) = (0x00040480, uint.MaxValue);
        (this[AddressConfig], this[Instruction], this[Timing]) = (0xB7, 0x2000, 0x200);
        window = Die.Find<ExternalFlash>();
        (flash, window.ReadWord) = (window.Chip, null);
        port = new QspiPort(flash, Registers);
        step = Node.NewAlarm(Step);
        flash.Abandon();
        if (slot.Cause == ResetCause.PowerOn)
        {
            flash.PowerOn();
        }
    }

    private ulong FlashFreeNs => Math.Max(flash.BusyUntilNs, Node.NowNs);
    private ulong SentNs => Node.NowNs + port.TakeNs();

    protected override uint ReadRegister(uint offset)
    {
        if (offset != Status)
        {
            return base.ReadRegister(offset);
        }
        Node.Spins.Steady(flash.BusyUntilNs > Node.NowNs ? flash.BusyUntilNs : Protocol.NeverNs);
        var isDown = IsSet(QspiPort.Config1, PowersDown) && flash.IsPoweredDown;
        return (uint)flash.Status << 24 | Bit(job == null, IsReady) | Bit(isDown, IsPoweredDown);
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        var changed = this[offset] ^ value;
        base.WriteRegister(offset, value);
        switch (offset)
        {
            case Enable when !IsSet(Enable, 1):
                Release();
                break;
            case QspiPort.Config0:
                NoticeUnless(QspiPort.Follows(value), offset);
                break;
            case AddressConfig:
                NoticeUnless((value & AddressMode) == 0, offset);
                break;
            case QspiPort.Config1 when (changed & PowersDown) != 0 && IsSet(QspiPort.Config0, MayPowerDown):
                port.Send((value & PowersDown) != 0 ? NorFlash.PowerDown : NorFlash.ReadSignature);
                port.TakeNs();
                break;
            case Instruction:
                Begin(Instruct(value), offset);
                break;
        }
    }

    protected override void RunTask(uint offset)
    {
        switch (offset)
        {
            case HiddenStop:
                NoticeHarmless(offset);
                break;
            case Activate when !IsSet(Enable, 1): // nrfx waits for this, in its workaround for anomaly 215
                Raise(Ready);
                break;
            case var _ when !IsSet(Enable, 1):
                break;
            case Deactivate:
                Release();
                Raise(Ready);
                break;
            case Activate:
                Begin([Node.NowNs], offset);
                break;
            case StartRead:
                Begin(Fetch(), offset);
                break;
            case StartWrite:
                Begin(Store(), offset);
                break;
            case StartErase:
                Begin(Erase(this[EraseAddress], this[EraseSize] & 3), offset);
                break;
        }
    }

    private void Begin(IEnumerable<ulong> next, uint offset)
    {
        NoticeUnless(job == null, offset);
        if (job == null && IsSet(Enable, 1))
        {
            (job, window.ReadWord, lastXipOffset) = (next.GetEnumerator(), ReadInPlace, null);
            UseDma(true);
            Step();
        }
    }

    private void Step()
    {
        if (job!.MoveNext())
        {
            step.Set(job.Current);
            return;
        }
        job = null;
        Use(Load.Dma, false);
        Raise(Ready);
    }

    private void Release()
    {
        step.Cancel();
        (job, window.ReadWord, isInFrame) = (null, null, false);
        flash.Abandon();
        UseDma(false);
    }

    private IEnumerable<ulong> Fetch()
    {
        var (source, target) = (this[ReadSource], this[ReadTarget] & ~3u);
        var count = this[ReadCount] & CountBits;
        yield return FlashFreeNs;
        var bytes = new byte[count];
        port.Read(source, bytes);
        yield return SentNs;
        bytes.CopyTo(Dma(target, count));
    }

    private IEnumerable<ulong> Store()
    {
        var (target, source) = (this[WriteTarget], this[WriteSource] & ~3u);
        var count = this[WriteCount] & CountBits;
        yield return FlashFreeNs;
        for (uint done = 0, part; done < count; done += part)
        {
            part = Math.Min(count - done, port.PageBytes - (target + done) % port.PageBytes);
            port.Write(target + done, Dma(source + done, part));
            yield return FlashFreeNs + port.TakeNs();
        }
    }

    private IEnumerable<ulong> Erase(uint address, uint size)
    {
        yield return FlashFreeNs;
        port.Send(NorFlash.WriteEnable);
        port.Send(
            size switch { 0 => NorFlash.SectorErase, 1 => NorFlash.BlockErase, _ => NorFlash.ChipErase },
            size < 2 ? address : null);
        yield return SentNs;
    }

    // LENGTH counts the command, also in the later parts of a long frame, which do not send it.
    private IEnumerable<ulong> Instruct(uint config)
    {
        if (!isInFrame)
        {
            yield return (config & WaitsForFlash) != 0 ? FlashFreeNs : Node.NowNs;
            if ((config & EnablesWrite) != 0)
            {
                port.Send(NorFlash.WriteEnable);
            }
            port.Exchange((byte)config);
        }
        ExchangeData(Math.Clamp((int)(config >> 8 & 0xF) - 1, 0, 8));
        yield return SentNs;
        isInFrame = (config & (LongFrame | EndsFrame)) == LongFrame;
        if (!isInFrame)
        {
            flash.Deselect();
        }
    }

    private void ExchangeData(int count)
    {
        var words = MemoryMarshal.CreateSpan(ref this[FirstData], 2);
        foreach (ref var next in MemoryMarshal.AsBytes(words)[..count])
        {
            next = port.Exchange(next);
        }
    }

    // The core waits for the flash and the word, which is fetched once for all of its bytes.
    private uint ReadInPlace(uint offset)
    {
        if (job != null || isInFrame || flash.IsPoweredDown)
        {
            NoticeUnmodelled(XipOffset);
            return uint.MaxValue;
        }
        var (address, word) = (this[XipOffset] + offset, 0u);
        for (var place = 0u; place < sizeof(uint); place++)
        {
            word |= (uint)flash.Cell(address + place) << 8 * (int)place;
        }
        if (offset != lastXipOffset)
        {
            var wordNs = port.WordNs(continues: offset == lastXipOffset + sizeof(uint));
            Node.Time.Stall(FlashFreeNs - Node.NowNs + wordNs);
        }
        lastXipOffset = offset;
        return word;
    }
}
