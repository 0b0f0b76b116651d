using System;
using System.Collections.Generic;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>A synchronous serial interface as an SPI master, with its FIFOs of eight frames.</summary>
public sealed class Ssi : Peripheral
{
    private const uint Format = 0x00, Control = 0x04, Data = 0x08, Status = 0x0C, Prescale = 0x10;
    private const uint Mask = 0x14, Flags = 0x18, Masked = 0x1C, Clear = 0x20, DmaControl = 0x24;
    private const uint ClockSource = 0xFC8;
    private const uint OtherProtocols = 3 << 4, SecondEdge = 1 << 7, LoopsBack = 1, Enabled = 2, Slave = 4;
    private const uint TxEmpty = 1, TxNotFull = 2, RxNotEmpty = 4, RxFull = 8, Busy = 0x10;
    private const uint Overrun = 1, TimedOut = 2, RxHalfFull = 4, TxHalfEmpty = 8;
    private const uint Depth = 8, TimeoutBits = 32;

    private readonly SystemControl system;
    private readonly Pads pads;
    private readonly Spi bus;
    private readonly uint selectSignal;
    private readonly Alarm frameEnd, timeout;
    private readonly Queue<uint> toSend = new(), received = new();
    private uint sending;

    public Ssi(Slot slot, int number) : base(slot)
    {
        (system, pads) = (Die.Find<SystemControl>(), Die.Find<Pads>());
        bus = Die.Terminals.Spi($"spi{number}");
        selectSignal = number == 0 ? Pads.Ssi0Select : Pads.Ssi1Select;
        Keep(Format, Control);
        Keep(Prescale, Mask);
        Keep(DmaControl);
        Keep(ClockSource);
        Show(Status);
        Show(Flags, Clear);
        frameEnd = Node.NewAlarm(EndFrame);
        timeout = Node.NewAlarm(() => SetFlags(Bit(received.Count > 0, TimedOut), 0));
        system.PowerModeChanged += Proceed;
        system.OnReset(SystemControl.SsiResets, 1u << number, Reset);
        Select(false);
    }

    private uint FrameBits => (this[Format] & 0xF) + 1;

    private uint RawFlags =>
        this[Flags] | Bit(received.Count >= Depth / 2, RxHalfFull) |
        Bit(toSend.Count <= Depth / 2, TxHalfEmpty);

    public override uint Read(uint offset) => offset switch
    {
        Data => TakeReceived(),
        Status => Bit(toSend.Count == 0, TxEmpty) | Bit(toSend.Count < Depth, TxNotFull) |
                  Bit(received.Count > 0, RxNotEmpty) | Bit(received.Count == Depth, RxFull) |
                  Bit(frameEnd.IsSet || toSend.Count > 0, Busy),
        Flags => RawFlags,
        Masked => RawFlags & this[Mask],
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        if (offset != Data)
        {
            base.Write(offset, offset == Prescale ? value & 0xFE : value);
        }
        else if (toSend.Count < Depth)
        {
            toSend.Enqueue(value);
        }
        NoticeUnless(offset != DmaControl || value == 0, offset);
        NoticeUnless(offset != Control || (value & (Enabled | Slave)) != (Enabled | Slave), offset);
        Proceed();
        SetFlags(0, Bit(offset == Clear, value));
    }

    private void Reset()
    {
        Registers.Clear();
        toSend.Clear();
        received.Clear();
        frameEnd.Cancel();
        Select(false);
        SetFlags(0, 0);
    }

    private void Select(bool isSelected) => pads.SetSignal(selectSignal, isSelected ? 0 : 1);

    private ulong TimeAfter(uint bits)
    {
        var cyclesInBit = Math.Max(this[Prescale], 2) * (1 + (this[Format] >> 8 & 0xFF));
        return Node.NowNs + system.FrequencyOf(ioClock: IsSet(ClockSource, 1)).NsToReach(bits * cyclesInBit);
    }

    private void SetFlags(uint raised, uint cleared)
    {
        this[Flags] = this[Flags] & ~cleared | raised;
        Node.Interrupts.SetLine(Interrupts[0], (RawFlags & this[Mask]) != 0);
    }

    private void Proceed()
    {
        var isMaster = (this[Control] & (Enabled | Slave)) == Enabled && system.SleepMode == 0;
        if (isMaster && !frameEnd.IsSet && toSend.TryDequeue(out sending))
        {
            var isBytes = FrameBits % 8 == 0 && !IsSet(Format, OtherProtocols);
            NoticeUnless(isBytes || IsSet(Control, LoopsBack), Format);
            Select(true);
            frameEnd.Set(TimeAfter(FrameBits));
            timeout.Cancel();
            SetFlags(0, 0);
        }
    }

    private void EndFrame()
    {
        var answer = IsSet(Control, LoopsBack) ? sending : Exchange();
        var hasRoom = received.Count < Depth;
        if (hasRoom)
        {
            received.Enqueue(answer & (1u << (int)FrameBits) - 1);
        }
        timeout.Set(TimeAfter(TimeoutBits));
        Select(IsSet(Format, SecondEdge)); // with the other phase, the select line rises after every frame
        Proceed();
        Select(frameEnd.IsSet);
        SetFlags(Bit(!hasRoom, Overrun), 0);
    }

    private uint Exchange()
    {
        var high = FrameBits > 8 ? bus.Exchange((byte)(sending >> 8)) : 0u;
        return high << 8 | bus.Exchange((byte)sending);
    }

    private uint TakeReceived()
    {
        if (received.TryDequeue(out var frame))
        {
            Node.Spins.Disturb();
            SetFlags(0, Bit(received.Count == 0, TimedOut));
        }
        return frame;
    }
}
