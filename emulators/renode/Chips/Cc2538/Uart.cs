using System;
using System.Collections.Generic;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>A UART with its FIFOs. Typing waits until there is room for it.</summary>
public sealed class Uart : Peripheral, IConsole
{
    private const uint Data = 0x00, Errors = 0x04, Status = 0x18, Divisor = 0x24, Fraction = 0x28;
    private const uint Control = 0x30, Levels = 0x34, Mask = 0x38, Flags = 0x3C, Masked = 0x40, Clear = 0x44;
    private const uint Line = 0x2C, DmaControl = 0x48, ClockSource = 0xFC8;
    private const uint SendsBreak = 1, Infrared = 1 << 1, Lin = 1 << 6, LoopsBack = 1 << 7;
    private const uint Busy = 1 << 3, RxEmpty = 1 << 4, TxFull = 1 << 5, RxFull = 1 << 6, TxEmpty = 1 << 7;
    private const uint Parity = 1 << 1, TwoStopBits = 1 << 3, FifosOn = 1 << 4;
    private const uint Enabled = 1, FlagsEnd = 1 << 4, HighSpeed = 1 << 5, Sends = 1 << 8, Receives = 1 << 9;
    private const uint RxFlag = 1 << 4, TxFlag = 1 << 5, TimeoutFlag = 1 << 6;
    private const uint TimeoutBits = 32;

    private static readonly int[] LevelBytes = [2, 4, 8, 12, 14, 14, 14, 14];

    private readonly SystemControl system;
    private readonly Alarm byteSent, byteReceived, timeout;
    private readonly Queue<byte> toSend = new(), received = new(), typed = new();
    private (uint Divisor, Frequency Clock, Frequency Bits) rate;
    private byte sending;

    public Uart(Slot slot, int port) : base(slot)
    {
        system = Die.Find<SystemControl>();
        Keep(Divisor, Mask);
        Keep(DmaControl);
        Keep(ClockSource);
        (this[Control], this[Levels]) = (Sends | Receives, 0x12);
        Output = new ConsoleText(Node, port);
        byteSent = Node.NewAlarm(EndSending);
        byteReceived = Node.NewAlarm(EndReceiving);
        timeout = Node.NewAlarm(() => SetFlags(Bit(received.Count > 0, TimeoutFlag), 0));
        system.PowerModeChanged += Proceed;
    }

    public ConsoleText Output { get; }
    public bool Listens { get; private set; }

    private int Depth => IsSet(Line, FifosOn) ? 16 : 1;
    private int RxLevel => Math.Min(LevelBytes[this[Levels] >> 3 & 7], Depth);
    private int TxLevel => IsSet(Line, FifosOn) ? LevelBytes[this[Levels] & 7] : 0;
    private uint FrameBits =>
        7 + (this[Line] >> 5 & 3) + Bit(IsSet(Line, Parity), 1) + Bit(IsSet(Line, TwoStopBits), 1);

    public void Type(byte[] bytes)
    {
        Array.ForEach(bytes, typed.Enqueue);
        Proceed();
    }

    public override uint Read(uint offset) => offset switch
    {
        Data => TakeReceived(),
        Errors => 0,
        Status => Bit(byteSent.IsSet || toSend.Count > 0, Busy) | Bit(received.Count == 0, RxEmpty) |
                  Bit(toSend.Count >= Depth, TxFull) | Bit(received.Count >= Depth, RxFull) |
                  Bit(toSend.Count == 0, TxEmpty),
        Flags => this[Flags],
        Masked => this[Flags] & this[Mask],
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        switch (offset)
        {
            case Data when toSend.Count < Depth:
                toSend.Enqueue((byte)value);
                break;
            case Data or Errors or Clear:
                break;
            default:
                base.Write(offset, value);
                NoticeUnless((value & UnmodelledBits(offset)) == 0, offset);
                Listens |= Can(Receives);
                break;
        }
        SetFlags(0, offset == Clear ? value : Bit(toSend.Count > TxLevel, TxFlag));
        Proceed();
    }

    // The other end is always ready, so flow control changes nothing.
    private static uint UnmodelledBits(uint offset) => offset switch
    {
        Control => Infrared | Lin | LoopsBack,
        Line => SendsBreak,
        DmaControl => uint.MaxValue,
        _ => 0,
    };

    private bool Can(uint direction) =>
        IsSet(Control, Enabled) && IsSet(Control, direction) && this[Divisor] != 0 && system.SleepMode == 0;

    private ulong DurationNs(uint bits)
    {
        var sixtyFourths = (this[Divisor] & 0xFFFF) * 64 + (this[Fraction] & 63);
        var cyclesInBit = IsSet(Control, HighSpeed) ? 8u : 16;
        var divisor = Math.Max(sixtyFourths, 1) * cyclesInBit;
        var clock = system.FrequencyOf(ioClock: IsSet(ClockSource, 1));
        if (divisor != rate.Divisor || clock != rate.Clock)
        {
            rate = (divisor, clock, clock.Scaled(64, divisor));
        }
        return rate.Bits.WholeNsIn(bits);
    }

    private ulong TimeAfter(uint bits) => Node.NowNs + DurationNs(bits);

    private void SetFlags(uint raised, uint cleared)
    {
        this[Flags] = this[Flags] & ~cleared | raised;
        Node.Interrupts.SetLine(Interrupts[0], IsSet(Flags, this[Mask]));
    }

    private void Proceed()
    {
        if (byteSent.IsSet)
        {
            AwaitSent(byteSent.AtNs);
        }
        else if (toSend.Count > 0 && Can(Sends))
        {
            sending = toSend.Dequeue();
            AwaitSent(TimeAfter(FrameBits));
            SetFlags(Bit(toSend.Count == TxLevel && !IsSet(Control, FlagsEnd), TxFlag), 0);
        }
        if (!byteReceived.IsSet && typed.Count > 0 && received.Count < Depth && Can(Receives))
        {
            byteReceived.Set(TimeAfter(FrameBits));
        }
    }

    // Unless a byte interrupts or ends a line, it can wait for an access, or for the next byte's end.
    private void AwaitSent(ulong endNs) =>
        byteSent.Set(endNs, IsSet(Mask, TxFlag) || Output.WouldPrintAt(sending) ? 0 : DurationNs(FrameBits));

    private void EndSending()
    {
        Output.Add(sending, DurationNs(FrameBits));
        SetFlags(Bit(toSend.Count == 0 && IsSet(Control, FlagsEnd), TxFlag), 0);
        Proceed();
    }

    private void EndReceiving()
    {
        received.Enqueue(typed.Dequeue());
        timeout.Set(TimeAfter(TimeoutBits));
        SetFlags(Bit(received.Count >= RxLevel, RxFlag), 0);
        Proceed();
    }

    private uint TakeReceived()
    {
        if (received.TryDequeue(out var next))
        {
            Node.Spins.Disturb();
            SetFlags(0, Bit(received.Count < RxLevel, RxFlag) | Bit(received.Count == 0, TimeoutFlag));
            Proceed();
        }
        return next;
    }
}
