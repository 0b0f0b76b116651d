using System;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// A PWM. It costs an alarm for each value that it loads, and one for each period only if something watches
/// PWMPERIODEND. Whatever a task changes takes effect when the present period ends.
/// </summary>
public sealed class Pwm : NordicPeripheral
{
    private const uint Stop = 0x04, StartFirst = 0x08, StartSecond = 0x0C, NextStep = 0x10;
    private const int Stopped = 1, SequenceStarted = 2, SequenceEnd = 4, PeriodEnd = 6, LoopsDone = 7;
    private const int EndStopShortcut = 0, DoneStartShortcut = 2, DoneStopShortcut = 4;
    private const uint Enable = 0x500, Mode = 0x504, Top = 0x508, Prescaler = 0x50C, Decoder = 0x510;
    private const uint Loops = 0x514, FirstPin = 0x560, Channels = 4;
    private const uint Pointer = 0x520, Count = 0x524, Refresh = 0x528, EndDelay = 0x52C, Stride = 0x20;
    private const uint UpAndDown = 1, StepsByTask = 1 << 8, Common = 0, Grouped = 1, WithTop = 3;
    private const uint CounterBits = 0x7FFF, StartsHigh = 0x8000, PeriodBits = 0xFFFFFF, LeastTop = 3;
    private const ulong Never = ulong.MaxValue;

    private readonly Gpio gpio;
    private readonly Oscillator clock;
    private readonly Alarm boundary;
    private Move move;
    private bool runs, isWatched;
    private uint sequence, requested, address, valuesLeft, loopsLeft;
    private ulong startTick, periodTicks, moveTick, countedTick, valueEndTick;

    public Pwm(Slot slot) : base(slot)
    {
        Declare(
            [Stop, StartFirst, StartSecond, NextStep], [Stopped, PeriodEnd, LoopsDone], [DoneStopShortcut]);
        for (var n = 0; n < 2; n++)
        {
            Declare([], [SequenceStarted + n, SequenceEnd + n], [EndStopShortcut + n, DoneStartShortcut + n]);
        }
        Keep(Enable, Loops);
        Keep(Pointer, EndDelay);
        Keep(Pointer + Stride, EndDelay + Stride);
        Keep(FirstPin, FirstPin + 4 * (Channels - 1));
        (this[Top], this[Refresh], this[Refresh + Stride]) = (0x3FF, 1, 1);
        for (var channel = 0u; channel < Channels; channel++)
        {
            this[FirstPin + 4 * channel] = Gpio.NoPin;
        }
        gpio = Die.Find<Gpio>();
        clock = Die.NewFastClock(Frequency.Hertz(16_000_000));
        boundary = Node.NewAlarm(OnBoundary);
        FollowWatchers(() =>
        {
            CatchUp();
            Plan();
        });
    }

    /// <summary>What follows the present value.</summary>
    private enum Move
    {
        Hold,
        NextValue,
        NextSequence,
        Start,
        Stop,
    }

    private uint ValuesInStep => (this[Decoder] & 3) switch { Common => 1, Grouped => 2, _ => Channels };

    private ulong PeriodStartTick =>
        startTick + (Math.Max(clock.Ticks, startTick) - startTick) / periodTicks * periodTicks;

    protected override void RunTask(uint offset)
    {
        switch (offset)
        {
            case Stop when !runs:
                Raise(Stopped);
                break;
            case Stop:
                Schedule(Move.Stop, PeriodStartTick + periodTicks);
                break;
            case StartFirst or StartSecond when IsSet(Enable, 1):
                RequestStart((offset - StartFirst) / 4, runs ? PeriodStartTick + periodTicks : clock.Ticks);
                break;
            case NextStep when IsSet(Decoder, StepsByTask) && move is Move.NextValue or Move.NextSequence:
                Schedule(move, PeriodStartTick + periodTicks);
                break;
        }
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        if (offset is >= FirstPin and < FirstPin + 4 * Channels && value != this[offset] && runs)
        {
            gpio.Modulate(this[offset], null); // the new pin follows from the next value
        }
        base.WriteRegister(offset, value);
        if (offset == Enable && !IsSet(Enable, 1))
        {
            Halt();
        }
    }

    protected override void CatchUp()
    {
        if (runs && PeriodStartTick is var tick && tick > countedTick)
        {
            countedTick = tick;
            Raise(PeriodEnd, reachesPpi: isWatched);
        }
    }

    private void RequestStart(uint number, ulong atTick)
    {
        if (ValuesIn(number) >= ValuesInStep) // an empty sequence does not start
        {
            requested = number;
            Schedule(Move.Start, atTick);
        }
    }

    private uint ValuesIn(uint number) => this[Count + Stride * number] & CounterBits;

    private void Schedule(Move next, ulong atTick)
    {
        (move, moveTick) = (next, atTick);
        if (runs)
        {
            Plan();
        }
        else
        {
            (runs, countedTick) = (true, atTick);
            Use(Load.FastClock, true);
            MakeMove();
        }
    }

    private void Plan()
    {
        isWatched = IsWatched(PeriodEnd);
        var tick = isWatched ? Math.Min(moveTick, countedTick + periodTicks) : moveTick;
        boundary.Set(runs && tick != Never ? clock.TimeOf(tick) : Protocol.NeverNs);
    }

    private void OnBoundary()
    {
        if (moveTick <= clock.Ticks)
        {
            var endsPeriod = countedTick < moveTick;
            countedTick = moveTick;
            MakeMove();
            if (endsPeriod)
            {
                Raise(PeriodEnd);
            }
        }
        else
        {
            CatchUp();
            Plan();
        }
    }

    private void MakeMove()
    {
        var made = move;
        if (made == Move.Stop)
        {
            Halt();
            Raise(Stopped);
            return;
        }
        if (made != Move.NextValue)
        {
            (sequence, loopsLeft) =
                made == Move.Start ? (requested, this[Loops] & 0xFFFF) : (1 - sequence, loopsLeft);
            (address, valuesLeft) = (this[Pointer + Stride * sequence], ValuesIn(sequence));
        }
        if (valuesLeft < ValuesInStep)
        {
            NoticeUnmodelled(Count + Stride * sequence); // the specification forbids an empty one in a loop
            Schedule(Move.Hold, Never);
            return;
        }
        LoadValue();
        var (isLast, own) = (valuesLeft < ValuesInStep, (int)sequence);
        var endsLoops = isLast && sequence == 1 && loopsLeft > 0 && --loopsLeft == 0;
        var next = !isLast ? Move.NextValue : loopsLeft > 0 ? Move.NextSequence : Move.Hold;
        Schedule(next, next == Move.Hold || IsSet(Decoder, StepsByTask) ? Never : valueEndTick);
        if (made != Move.NextValue)
        {
            Raise(SequenceStarted + own);
        }
        if (isLast)
        {
            EndSequence(own, endsLoops);
        }
    }

    // As nrfx_pwm.h tells, both events come when the last value is loaded, not when it has been played.
    private void EndSequence(int number, bool endsLoops)
    {
        Raise(SequenceEnd + number);
        Shortcut(EndStopShortcut + number, Stop);
        if (endsLoops)
        {
            Raise(LoopsDone);
            Shortcut(DoneStopShortcut, Stop);
            if ((ShortcutBits >> DoneStartShortcut & 3) is not 0 and var starts)
            {
                RequestStart(starts >> 1, valueEndTick);
            }
        }
    }

    private void LoadValue()
    {
        var values = MemoryMarshal.Cast<byte, ushort>(Dma(address, 2 * ValuesInStep));
        (address, valuesLeft) = (address + 2 * ValuesInStep, valuesLeft - ValuesInStep);
        var hasTop = (this[Decoder] & 3) == WithTop;
        var top = Math.Max((hasTop ? values[3] : this[Top]) & CounterBits, LeastTop);
        var (shift, isCentred) = ((int)this[Prescaler] & 7, IsSet(Mode, UpAndDown));
        (startTick, periodTicks) = (moveTick, (isCentred ? 2 * top : top) << shift);
        for (var channel = 0u; channel < (hasTop ? Channels - 1 : Channels); channel++)
        {
            var value = values[(int)(channel * ValuesInStep / Channels)];
            var from = Math.Min(value & CounterBits, top) << shift;
            var until = isCentred ? periodTicks - from : periodTicks;
            var wave = new Waveform(clock, startTick, periodTicks, from, until, (value & StartsHigh) == 0);
            gpio.Modulate(this[FirstPin + 4 * channel], wave);
        }
        var delay = valuesLeft < ValuesInStep ? this[EndDelay + Stride * sequence] & PeriodBits : 0;
        var repeats = (this[Refresh + Stride * sequence] & PeriodBits) + delay;
        valueEndTick = startTick + (IsSet(Decoder, StepsByTask) ? 1 : 1 + repeats) * periodTicks;
    }

    private void Halt()
    {
        for (var channel = 0u; runs && channel < Channels; channel++)
        {
            gpio.Modulate(this[FirstPin + 4 * channel], null);
        }
        (runs, move) = (false, Move.Hold);
        boundary.Cancel();
        Use(Load.FastClock, false);
    }
}
