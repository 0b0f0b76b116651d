using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The CryptoCell's noise source, on the node's seeded stream. Its own tests never fail.</summary>
public sealed class CryptoCellRandom
{
    public const uint Mask = 0x100, Status = 0x104, Clear = 0x108, Oscillator = 0x10C, IsValid = 0x110;
    public const uint FirstWord = 0x114, LastWord = 0x128, SourceOn = 0x12C, CyclesPerBit = 0x130;
    public const uint Statistics = 0x134, Bypass = 0x138, ResetAll = 0x140, Busy = 0x1B8, Restart = 0x1BC;
    public const uint ClockOn = 0x1C4, DmaOn = 0x1C8, WatchdogCycles = 0x1D8;

    private const uint Collected = 1, SkipsBalancer = 2;
    private const int Bits = 192;

    private readonly Die die;
    private readonly Registers registers;
    private readonly Action onInterrupt;
    private readonly Alarm collected;

    public CryptoCellRandom(Die die, Registers registers, Action onInterrupt)
    {
        (this.die, this.registers, this.onInterrupt) = (die, registers, onInterrupt);
        collected = die.Node.NewAlarm(OnCollected);
        Reset();
    }

    // Von Neumann's balancer takes four bits of a fair source for each that it gives. A cycle is 1/64 µs.
    private ulong Samples => registers.IsSet(Bypass, SkipsBalancer) ? Bits : 4ul * Bits;
    private ulong CollectingNs => Samples * Math.Max(registers[CyclesPerBit], 1) * 1000 / 64;

    public void OnRead(uint offset)
    {
        if (offset == LastWord && registers.IsSet(IsValid, 1))
        {
            die.Node.Spins.Disturb();
            Discard();
        }
    }

    public void OnWritten(uint offset, uint value)
    {
        if (offset == Clear)
        {
            registers[Status] &= ~value;
        }
        else if (offset == ResetAll && (value & 1) != 0)
        {
            Reset();
        }
        else if (offset == Restart && (value & 1) != 0)
        {
            collected.Cancel();
            Discard();
        }
        Collect();
    }

    private void Reset()
    {
        registers.Bytes(Mask, (int)(WatchdogCycles + 4 - Mask)).Clear();
        (registers[Mask], registers[CyclesPerBit]) = (0x3F, 0xFFFF);
        Collect();
    }

    private void Discard()
    {
        registers[IsValid] = 0;
        registers.Bytes(FirstWord, Bits / 8).Clear();
        Collect();
    }

    private void Collect()
    {
        var runs = (registers[SourceOn] & registers[ClockOn] & ~registers[IsValid] & 1) != 0;
        registers[Busy] = Registers.Bit(runs, 3);
        if (!runs)
        {
            collected.Cancel();
        }
        else if (!collected.IsSet)
        {
            collected.Set(die.Node.NowNs + CollectingNs);
        }
    }

    private void OnCollected()
    {
        die.Random.NextBytes(registers.Bytes(FirstWord, Bits / 8));
        (registers[IsValid], registers[Busy]) = (1, 0);
        registers[Status] |= Collected;
        if (!registers.IsSet(Mask, Collected))
        {
            onInterrupt();
        }
    }
}
